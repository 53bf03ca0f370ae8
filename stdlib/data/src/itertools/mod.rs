//! `itertools`.

mod combinatoric;
mod endless;
mod grouping;
mod joining;
mod selecting;
mod source;
mod tee;

use pyvm_vm::prelude::*;

pub static MODULE: NativeModule = NativeModule {
    name: "itertools",
    doc: "Building blocks for making and combining iterators.",
    functions: &[tee::Functions::functions],
    classes: &[
        combinatoric::Combinations::TYPE,
        combinatoric::CombinationsWithReplacement::TYPE,
        combinatoric::Permutations::TYPE,
        combinatoric::Product::TYPE,
        endless::Count::TYPE,
        endless::Cycle::TYPE,
        endless::Repeat::TYPE,
        grouping::Batched::TYPE,
        grouping::GroupBy::TYPE,
        grouping::Grouper::TYPE,
        grouping::Pairwise::TYPE,
        joining::Accumulate::TYPE,
        joining::Chain::TYPE,
        joining::StarMap::TYPE,
        joining::ZipLongest::TYPE,
        selecting::Compress::TYPE,
        selecting::DropWhile::TYPE,
        selecting::FilterFalse::TYPE,
        selecting::Slice::TYPE,
        selecting::TakeWhile::TYPE,
        tee::Tee::TYPE,
    ],
    ..NativeModule::EMPTY
};
