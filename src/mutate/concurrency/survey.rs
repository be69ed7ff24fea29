//! Where a program uses threads: the calls and the critical regions of each declaration.

use super::call::Call;
use super::region::Region;
use super::vocabulary::{Act, Library};
use crate::mutate::class::{Program, Spot};
use crate::mutate::site::Site;
use crate::syntax::{Flow, Tree};

pub struct Survey<'a> {
    pub program: &'a Program<'a>,
    /// By file and declaration.
    scopes: Vec<Vec<Scope<'a>>>,
    pub uses_threads: bool,
}

/// One declaration.
pub struct Scope<'a> {
    pub root: Spot<'a>,
    pub calls: Vec<Call<'a>>,
    pub regions: Vec<Region<'a>>,
}

impl<'a> Survey<'a> {
    pub fn of(program: &'a Program<'a>, flows: &'a [Vec<Flow<'a>>]) -> Survey<'a> {
        let of_file = |(file, flows): (usize, &'a Vec<Flow>)| {
            let source = &program.files[file];
            let scope = |(index, (tree, flow))| {
                let site = Site { text: &source.text, tree, flow, id: Tree::ROOT };
                Scope::of(Spot { home: (file, index), site }, program)
            };
            Vec::from_iter(source.declarations.iter().zip(flows).enumerate().map(scope))
        };
        let mut scopes = Vec::from_iter(flows.iter().enumerate().map(of_file));
        // A program of one thread may sleep too.
        let needs_threads = |call: &Call| call.library != Library::C || !matches!(call.act, Act::Sleep | Act::Yield);
        let uses_threads = scopes.iter().flatten().flat_map(|it| &it.calls).any(needs_threads);
        scopes.iter_mut().flatten().for_each(|it| it.calls.retain(|_| uses_threads));
        Survey { program, scopes, uses_threads }
    }

    pub fn scope(&self, (file, tree): (usize, usize)) -> &Scope<'a> {
        &self.scopes[file][tree]
    }

    pub fn scopes(&self) -> impl Iterator<Item = &Scope<'a>> {
        self.scopes.iter().flatten()
    }
}

impl<'a> Scope<'a> {
    fn of(root: Spot<'a>, program: &Program) -> Scope<'a> {
        let mut scope = Scope { root, calls: Vec::new(), regions: Vec::new() };
        scope.calls = scope.sites().filter_map(|site| Call::at(site, program)).collect();
        scope.regions = Region::all_in(&scope);
        scope
    }

    pub fn sites(&self) -> impl Iterator<Item = Site<'a>> + use<'a> {
        let root = self.root.site;
        root.tree.ids().map(move |id| root.at(id))
    }

    /// The one that a statement consists of.
    pub fn call_in(&self, statement: Site) -> Option<&Call<'a>> {
        self.calls.iter().find(|call| call.statement().is_some_and(|it| it.id == statement.id))
    }

    /// The class or namespace that it stands in.
    pub fn surroundings(&self) -> &'a str {
        let name = &self.root.site.tree.name;
        name.rfind([':', '.']).map_or("", |end| &name[..end])
    }
}
