//! The scopes and their names, as Python's `symtable` module shows them.

use super::{Analysis, Binding, MODULE, ScopeId, ScopeKind, Symbol, Usage};
use crate::source::Source;
use rustc_hash::FxHashSet;

macro_rules! constants {
    ($($name:ident = $value:expr),+ $(,)?) => {
        $(const $name: u32 = $value;)+
        /// The meanings of a table's kind and of a name's flags.
        pub const SYMBOL_CONSTANTS: &[(&str, u32)] = &[$((stringify!($name), $name)),+];
    };
}

constants! {
    DEF_GLOBAL = 1, DEF_LOCAL = 2, DEF_PARAM = 4, DEF_NONLOCAL = 8, USE = 16, DEF_FREE_CLASS = 64, DEF_IMPORT = 128,
    DEF_ANNOT = 256, DEF_COMP_ITER = 512, DEF_TYPE_PARAM = 1024, DEF_COMP_CELL = 2048,
    DEF_BOUND = DEF_LOCAL | DEF_PARAM | DEF_IMPORT,
    TYPE_FUNCTION = 0, TYPE_CLASS = 1, TYPE_MODULE = 2, TYPE_ANNOTATION = 3, TYPE_TYPE_ALIAS = 4,
    TYPE_TYPE_PARAMETERS = 5, TYPE_TYPE_VARIABLE = 6,
    LOCAL = 1, GLOBAL_EXPLICIT = 2, GLOBAL_IMPLICIT = 3, FREE = 4, CELL = 5, SCOPE_OFF = 12, SCOPE_MASK = 15,
}

pub struct SymbolTable {
    /// The index of the table around it, which comes earlier.
    pub parent: Option<usize>,
    pub name: String,
    pub kind: u32,
    pub line: u32,
    pub is_nested: bool,
    pub symbols: Vec<(String, u32)>,
    pub parameters: Vec<String>,
}

impl Analysis<'_> {
    pub fn tables(&self, source: &Source) -> Vec<SymbolTable> {
        let (mut tables, mut places) = (Vec::<SymbolTable>::new(), vec![0; self.scopes.len()]);
        for (id, scope) in self.scopes.iter().enumerate().filter(|(id, scope)| scope.unit == *id) {
            let kind = match scope.kind {
                ScopeKind::Module => TYPE_MODULE,
                ScopeKind::Class => TYPE_CLASS,
                ScopeKind::Annotations => TYPE_ANNOTATION,
                ScopeKind::TypeParams => TYPE_TYPE_PARAMETERS,
                ScopeKind::LazyValue if scope.description == "a type alias" => TYPE_TYPE_ALIAS,
                ScopeKind::LazyValue => TYPE_TYPE_VARIABLE,
                _ => TYPE_FUNCTION,
            };
            let parent = (id != MODULE).then(|| places[self.scopes[scope.parent].unit]);
            let (line, is_nested) = (parent.map_or(0, |_| source.line(scope.range.start())), scope.is_nested);
            let table = |name: &str, kind, symbols: Vec<(String, u32)>| {
                let parameters = symbols.iter().filter(|symbol| symbol.1 & DEF_PARAM != 0);
                let parameters = parameters.map(|symbol| symbol.0.clone()).collect();
                SymbolTable { parent, name: name.into(), kind, line, is_nested, symbols, parameters }
            };
            // Every `def` has a scope for annotations before its own, even if there are none.
            if scope.lacks_annotations {
                let format = (".format".into(), DEF_PARAM | USE | LOCAL << SCOPE_OFF);
                tables.push(table("__annotate__", TYPE_ANNOTATION, vec![format]));
            }
            places[id] = tables.len();
            tables.push(table(scope.name, kind, self.flagged_names(id)));
        }
        tables
    }

    /// The names of a unit, of the comprehensions inlined in it, and of the variables that only pass through it.
    fn flagged_names(&self, unit: ScopeId) -> Vec<(String, u32)> {
        let free = self.scopes[unit].free.iter().map(|&variable| self.symbols[variable].name);
        let passed: FxHashSet<_> = free.clone().collect();
        let scopes = std::iter::once(&unit).chain(&self.scopes[unit].inlined);
        let own =
            scopes.flat_map(|&scope| &self.scopes[scope].symbols).map(|&symbol| &self.symbols[symbol]).map(|symbol| {
                let is_shadowing = symbol.binding == Binding::Namespace && passed.contains(symbol.name);
                (symbol.name, self.flags(symbol, unit) | if is_shadowing { DEF_FREE_CLASS } else { 0 })
            });
        let mut seen = FxHashSet::default();
        let names = own.chain(free.map(|name| (name, FREE << SCOPE_OFF))).filter(|(name, _)| seen.insert(*name));
        names.map(|(name, flags)| (name.into(), flags)).collect()
    }

    fn flags(&self, symbol: &Symbol, unit: ScopeId) -> u32 {
        let meanings = [
            (Usage::READ, USE),
            (Usage::ASSIGNED, DEF_LOCAL),
            (Usage::PARAMETER, DEF_PARAM),
            (Usage::IMPORTED, DEF_IMPORT),
            (Usage::GLOBAL, DEF_GLOBAL),
            (Usage::NONLOCAL, DEF_NONLOCAL),
            (Usage::ANNOTATED, DEF_ANNOT),
            (Usage::ITERATED, DEF_COMP_ITER),
            (Usage::TYPE_PARAMETER, DEF_TYPE_PARAM),
        ];
        let flags: u32 =
            meanings.iter().filter(|meaning| symbol.usage.contains(meaning.0)).map(|meaning| meaning.1).sum();
        let place = match symbol.binding {
            Binding::Namespace => LOCAL,
            Binding::DeclaredGlobal => GLOBAL_EXPLICIT,
            Binding::ImplicitGlobal => GLOBAL_IMPLICIT,
            Binding::Variable(variable) if self.scopes[self.symbols[variable].scope].unit != unit => FREE,
            Binding::Variable(variable) if self.symbols[variable].usage.contains(Usage::CAPTURED) => CELL,
            Binding::Variable(_) => LOCAL,
        };
        flags | place << SCOPE_OFF | if place == CELL && symbol.scope != unit { DEF_COMP_CELL } else { 0 }
    }
}
