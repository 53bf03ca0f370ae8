//! `#[methods]` and `#[functions]`: the static table of an `impl` block.

use crate::function::{Owner, expose};
use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{Ident, ImplItem, ItemImpl, LitStr};

pub fn expand(group: Option<Ident>, module: Option<LitStr>, mut block: ItemImpl) -> syn::Result<TokenStream> {
    let group = group.unwrap_or_else(|| format_ident!("methods"));
    let owner = Owner { rust_type: (*block.self_ty).clone(), module };
    let mut entries = Vec::new();
    for item in &mut block.items {
        if let ImplItem::Fn(function) = item {
            entries.extend(expose(&owner, function)?);
        }
    }
    let (rust_type, count) = (&owner.rust_type, entries.len());
    Ok(quote! {
        // Python's conventions decide these functions' names and parameters.
        #[allow(non_snake_case, clippy::too_many_arguments, clippy::wrong_self_convention, clippy::self_named_constructors)]
        #block
        impl #rust_type {
            pub fn #group() -> ::pyvm_vm::declare::Table {
                use ::pyvm_vm::declare as __vm;
                static TABLE: [__vm::Static<__vm::Native>; #count] = [#(#entries),*];
                &TABLE
            }
        }
    })
}
