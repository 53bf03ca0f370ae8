//! The Python-visible parameters of a native function, and the code that fills them.

use crate::take_attribute;
use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};
use syn::{Expr, PatType, ext::IdentExt};

#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
enum Passing {
    #[default]
    PositionalOnly,
    Either,
    KeywordOnly,
}

#[derive(Default)]
pub struct Parameters {
    passing: Passing,
    pub names: Vec<String>,
    /// The parts of `__text_signature__`.
    shown: Vec<String>,
    pub positional_only: usize,
    pub positional: usize,
    /// A bit for each parameter without a default.
    pub required: u32,
    pub has_rest: bool,
    pub unparsed: bool,
    pub conversions: Vec<TokenStream>,
}

pub fn name_of(parameter: &PatType) -> String {
    match &*parameter.pat {
        syn::Pat::Ident(pattern) => {
            let name = pattern.ident.unraw().to_string();
            name.strip_prefix('_').unwrap_or(&name).to_owned()
        }
        _ => String::new(),
    }
}

impl Parameters {
    /// Adds a parameter, and returns the expression to pass for it.
    pub fn add(&mut self, parameter: &mut PatType) -> syn::Result<TokenStream> {
        let name = name_of(parameter);
        if matches!(&*parameter.ty, syn::Type::Path(ty) if ty.path.segments.iter().any(|part| part.ident == "Args")) {
            self.unparsed = true;
            self.end_positional_only();
            self.shown.push("*args, **kwargs".into());
            return Ok(quote!(__vm::Args::new(args, names)));
        }
        let attributes = &mut parameter.attrs;
        if take_attribute(attributes, "rest").is_some() {
            self.end_positional_only();
            self.shown.push(format!("*{name}"));
            (self.has_rest, self.passing) = (true, Passing::KeywordOnly);
            return Ok(quote!(rest));
        }
        if take_attribute(attributes, "named").is_some() {
            self.end_positional_only();
        }
        if take_attribute(attributes, "keyword").is_some() && self.passing < Passing::KeywordOnly {
            self.end_positional_only();
            self.shown.push("*".into());
            self.passing = Passing::KeywordOnly;
        }
        let index = self.names.len();
        let convert = quote!(__vm::FromValue::from_value(thread, value, __vm::Parameter::new(&INFO, #index))?);
        let (present, absent) = if let Some(default) = take_attribute(attributes, "default") {
            let default: Expr = default.parse_args()?;
            self.shown.push(format!("{name}={}", python_spelling(&default)));
            (convert, default.into_token_stream())
        } else if take_attribute(attributes, "optional").is_some() {
            self.shown.push(format!("{name}=<unrepresentable>"));
            (quote!(Some(#convert)), quote!(None))
        } else {
            self.shown.push(name.clone());
            self.required |= 1 << index;
            (convert, quote!(return Err(INFO.missing(thread, #index))))
        };
        let variable = format_ident!("argument{index}");
        self.conversions
            .push(quote!(let #variable = match bound[#index] { Some(value) => #present, None => #absent };));
        self.positional_only += usize::from(self.passing == Passing::PositionalOnly);
        self.positional += usize::from(self.passing < Passing::KeywordOnly);
        self.names.push(name);
        Ok(variable.into_token_stream())
    }

    pub fn show_receiver(&mut self, name: &str) {
        self.shown.push(name.into());
    }

    fn end_positional_only(&mut self) {
        if self.passing == Passing::PositionalOnly {
            self.passing = Passing::Either;
            if !self.shown.is_empty() {
                self.shown.push("/".into());
            }
        }
    }

    pub fn signature(&mut self) -> String {
        self.end_positional_only();
        format!("({})", self.shown.join(", "))
    }
}

fn python_spelling(default: &Expr) -> String {
    let text = default.to_token_stream().to_string().replace(char::is_whitespace, "");
    match (text.as_str(), default) {
        ("true", _) => "True".into(),
        ("false", _) => "False".into(),
        ("None" | "Value::none()" | "Value::default()", _) => "None".into(),
        ("Str::empty()", _) => "''".into(),
        ("isize::MAX", _) => "sys.maxsize".into(),
        (_, Expr::Lit(literal)) => literal.to_token_stream().to_string(),
        (_, Expr::Group(inner)) => python_spelling(&inner.expr),
        // A constructor around one value, such as `ClampedIndex(0)`.
        (_, Expr::Call(call)) if call.args.len() == 1 => python_spelling(&call.args[0]),
        (_, Expr::Paren(inner)) => python_spelling(&inner.expr),
        (_, Expr::MethodCall(call)) if call.method == "into" => python_spelling(&call.receiver),
        (_, Expr::Unary(_)) => text,
        _ => "<unrepresentable>".into(),
    }
}
