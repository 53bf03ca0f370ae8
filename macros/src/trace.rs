//! `#[derive(Trace)]`.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{Data, DeriveInput};

pub fn expand(item: DeriveInput) -> syn::Result<TokenStream> {
    let shapes: Vec<_> = match &item.data {
        Data::Struct(data) => vec![(quote!(Self), &data.fields)],
        Data::Enum(data) => {
            data.variants.iter().map(|syn::Variant { ident, fields, .. }| (quote!(Self::#ident), fields)).collect()
        }
        Data::Union(_) => return Err(syn::Error::new_spanned(&item, "a union cannot be traced")),
    };
    let (mut types, mut traces, mut severs) = (Vec::new(), Vec::new(), Vec::new());
    for (path, fields) in shapes {
        let (members, fields): (Vec<_>, Vec<_>) = fields
            .members()
            .zip(fields)
            .filter(|(_, field)| !field.attrs.iter().any(|attribute| attribute.path().is_ident("untraced")))
            .unzip();
        let names: Vec<_> = (0..members.len()).map(|index| format_ident!("field{index}")).collect();
        let pattern = quote!(#path { #(#members: #names,)* .. });
        types.extend(fields.iter().map(|field| &field.ty));
        traces.push(quote!(#pattern => { #(::pyvm_vm::Trace::trace(#names, visitor);)* }));
        severs.push(quote!(#pattern => { #(::pyvm_vm::Trace::sever(#names);)* }));
    }
    let name = &item.ident;
    let (generics, arguments, bounds) = item.generics.split_for_impl();
    Ok(quote! {
        impl #generics ::pyvm_vm::Trace for #name #arguments #bounds {
            const HOLDS_VALUES: bool = false #(|| <#types as ::pyvm_vm::Trace>::HOLDS_VALUES)*;
            fn trace(&self, visitor: &mut ::pyvm_vm::Visitor) { match self { #(#traces)* } }
            fn sever(&mut self) { match self { #(#severs)* } }
        }
    })
}
