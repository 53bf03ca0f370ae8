//! `#[class]`: the static type object of a struct.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{ExprArray, Ident, ItemStruct, LitStr, Path, meta::ParseNestedMeta, parse_quote};

const FLAGS: &[&str] = &[
    "subclassable",
    "dict",
    "weakrefs",
    "unhashable",
    "sequence",
    "mapping",
    "matches_self",
    "concatenates",
    "finalizer",
];

#[derive(Default)]
pub struct Options {
    name: Option<LitStr>,
    base: Option<Path>,
    payload: Option<Path>,
    slots: Option<ExprArray>,
    groups: Option<ExprArray>,
    setup: Option<Path>,
    manual_trace: bool,
    flags: Vec<Ident>,
}

impl Options {
    pub fn parse(&mut self, option: &ParseNestedMeta) -> syn::Result<()> {
        match option.path.require_ident()?.to_string().as_str() {
            "name" => self.name = Some(option.value()?.parse()?),
            "base" => self.base = Some(option.value()?.parse()?),
            "payload" => self.payload = Some(option.value()?.parse()?),
            "slots" => self.slots = Some(option.value()?.parse()?),
            "groups" => self.groups = Some(option.value()?.parse()?),
            "setup" => self.setup = Some(option.value()?.parse()?),
            "manual_trace" => self.manual_trace = true,
            flag if FLAGS.contains(&flag) => self.flags.push(format_ident!("{}", flag.to_uppercase())),
            _ => return Err(option.error("unknown class option")),
        }
        Ok(())
    }
}

pub fn expand(options: Options, item: ItemStruct) -> syn::Result<TokenStream> {
    let Options { name, base, payload, slots, groups, setup, manual_trace, flags } = options;
    let name = name.ok_or_else(|| syn::Error::new_spanned(&item.ident, "a class needs `name = \"...\"`"))?;
    let class = &item.ident;
    let doc = crate::documentation(&item.attrs);
    let slots = slots.map(|array| array.elems).unwrap_or_default();
    let slot_count = slots.len();
    let groups = groups.map(|array| array.elems).unwrap_or_default().into_iter();
    let setup = setup.map_or(quote!(None), |path| quote!(Some(#path)));
    let (base, inherited) = if name.value() == "object" {
        (quote!(None), quote!(Layout::ROOT))
    } else {
        let base = base.unwrap_or_else(|| parse_quote!(::pyvm_vm::types::Object));
        (quote!(Some(<#base as Class>::TYPE)), quote!(<#base as Class>::LAYOUT))
    };
    let derive = (payload.is_none() && !manual_trace).then(|| quote!(#[derive(::pyvm_vm::Trace)]));
    let own_payload = payload.is_none().then(|| {
        quote! {
            static PAYLOAD: PayloadInfo = PayloadInfo::of::<#class>();
            impl Payload for #class { const INFO: &'static PayloadInfo = &PAYLOAD; }
        }
    });
    let payload = payload.unwrap_or_else(|| class.clone().into());
    Ok(quote! {
        #derive
        #item
        const _: () = {
            use ::pyvm_vm::declare::*;
            static DEFINITION: NativeClass = NativeClass {
                name: #name,
                doc: #doc,
                base: #base,
                slots: &[#slots],
                tables: &[#class::methods, #(#class::#groups),*],
                setup: #setup,
            };
            static TYPE: Static<Type> = Type::native::<#payload>(&DEFINITION, <#class as Class>::LAYOUT);
            impl Class for #class {
                const TYPE: &'static Static<Type> = &TYPE;
                const LAYOUT: Layout =
                    #inherited.extend::<#payload>(#slot_count, TypeFlags::empty()#(.union(TypeFlags::#flags))*);
            }
            #own_payload
        };
    })
}
