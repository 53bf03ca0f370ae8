//! One native function: the wrapper that binds and converts its arguments, and its table entry.

use crate::parameter::{Parameters, name_of};
use crate::take_attribute;
use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{FnArg, ImplItemFn, LitStr, ext::IdentExt};

pub struct Owner {
    pub rust_type: syn::Type,
    /// Set for a module's functions, and not for a class's members.
    pub module: Option<LitStr>,
}

/// Strips the function of our attributes and returns its table entries.
pub fn expose(owner: &Owner, function: &mut ImplItemFn) -> syn::Result<Vec<TokenStream>> {
    let (rust_type, rust_name) = (&owner.rust_type, function.sig.ident.clone());
    let renamed = take_attribute(&mut function.attrs, "name").map(|name| name.parse_args::<LitStr>()).transpose()?;
    let shown =
        take_attribute(&mut function.attrs, "signature").map(|shown| shown.parse_args::<LitStr>()).transpose()?;
    let mut marked = |name| take_attribute(&mut function.attrs, name).is_some();
    let (is_getter, is_setter, is_class_method, is_next) =
        (marked("getter"), marked("setter"), marked("classmethod"), marked("next"));
    let is_member = marked("member");
    let is_getter = is_getter || is_member;
    let plain_name = rust_name.unraw().to_string();
    let prefix = if is_setter { "set_" } else { "py_" };
    let name =
        renamed.map_or_else(|| plain_name.strip_prefix(prefix).unwrap_or(&plain_name).into(), |name| name.value());
    let is_new = name == "__new__";
    // A private function's entry is mostly its only caller, but lands in another code generation unit.
    if matches!(function.vis, syn::Visibility::Inherited)
        && !function.attrs.iter().any(|it| it.path().is_ident("inline"))
    {
        function.attrs.push(syn::parse_quote!(#[inline]));
    }

    let mut parameters = Parameters::default();
    let mut receiver = None;
    let mut arguments = Vec::new();
    if owner.module.is_some() {
        parameters.show_receiver("$module");
    }
    for input in &mut function.sig.inputs {
        let (shown, extract) = match input {
            FnArg::Receiver(_) => ("$self", quote!(payload_receiver::<#rust_type>)),
            FnArg::Typed(parameter) => match name_of(parameter).as_str() {
                "thread" => {
                    arguments.push(quote!(thread));
                    continue;
                }
                "this" => ("$self", quote!(converted_receiver::<#rust_type, _>)),
                "class" if is_new && receiver.is_none() => ("$type", quote!(class_to_create)),
                "class" if is_class_method && receiver.is_none() => ("$type", quote!(class_receiver)),
                _ => {
                    arguments.push(parameters.add(parameter)?);
                    continue;
                }
            },
        };
        parameters.show_receiver(shown);
        receiver = Some(quote!(let (this, args) = __vm::#extract(thread, args, names, &INFO)?;));
        arguments.push(quote!(this));
    }

    let kind = match () {
        () if owner.module.is_some() || is_new => "Function",
        () if is_getter => "Getter",
        () if is_setter => "Setter",
        () if is_class_method => "ClassMethod",
        () if receiver.is_some() => "Method",
        () => "StaticMethod",
    };
    let kind = format_ident!("{kind}");
    let home = match &owner.module {
        Some(module) => quote!(__vm::Home::Module(#module)),
        None => quote!(__vm::Home::Class(<#rust_type as __vm::Class>::TYPE)),
    };
    // One string holds all the text, since each pointer in a static costs a relocation at start-up.
    let (names, signature) = (
        parameters
            .names
            .iter()
            .map(|name| format!("{}{name}", char::from(b' ' + name.len() as u8)))
            .collect::<String>(),
        shown.map_or_else(|| parameters.signature(), |shown| shown.value()),
    );
    let details = format!("{names}\n{signature}\n{}", crate::documentation(&function.attrs));
    let Parameters { positional_only, positional, required, has_rest, unparsed, conversions, .. } = &parameters;
    let info = |name: &str, next: TokenStream| {
        quote! {
            static INFO: __vm::NativeInfo = __vm::NativeInfo {
                name: #name, details: #details, home: #home, kind: __vm::NativeKind::#kind, next: #next,
                positional_only: #positional_only as u8, positional: #positional as u8,
                required: #required, has_rest: #has_rest,
                is_member: #is_member,
            };
        }
    };
    let invoke = quote!(<#rust_type>::#rust_name(#(#arguments),*));
    let inputs = quote!(thread: &mut __vm::Thread, args: &[__vm::Value], names: Option<&__vm::Tuple>);
    let entry = |name: &str, next: TokenStream, body: TokenStream| {
        let info = info(name, next);
        quote!({
            #info
            #[allow(non_snake_case, unused_variables)]
            fn #rust_name(#inputs) -> __vm::PyResult { #body }
            __vm::Native::declare(&INFO, #rust_name, __vm::NativeKind::#kind, #name)
        })
    };
    if is_next {
        let next = quote!(Some(|thread, this| {
            let (args, names) = (::std::slice::from_ref(this), None);
            #receiver
            let _ = args;
            #invoke
        }));
        let own_iterator = quote!(__vm::iterate_self(thread, args, names, &INFO));
        let advance = quote!(__vm::advance(thread, args, names, &INFO));
        return Ok(vec![entry("__iter__", quote!(None), own_iterator), entry("__next__", next, advance)]);
    }
    let count = parameters.names.len();
    let bind = (!unparsed).then(|| quote!(let (bound, rest) = __vm::bind::<#count>(thread, args, names, &INFO)?;));
    let body = quote! {
        #receiver
        #bind
        #(#conversions)*
        let result = #invoke;
        __vm::IntoResult::into_result(result, thread)
    };
    Ok(vec![entry(&name, quote!(None), body)])
}
