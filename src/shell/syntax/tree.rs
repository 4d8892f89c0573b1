//! Has tree-sitter-bash parse an outline, and puts the words back into its tree. A node of a
//! kind that is not expected, or a piece that finds no node, is an error.

use std::ops::ControlFlow;
use std::rc::Rc;

use tree_sitter::{Node, ParseOptions, ParseState, Parser};

use super::super::{Error, STEP_LIMIT};
use super::scan::{MISPLACED, Outline, Piece};
use super::{Form, Header, Pipeline, Script, Stage, Statement};

/// One parser for all the scripts of a line.
pub struct Grammar {
    parser: Parser,
    steps: usize,
}

impl Grammar {
    pub fn new() -> Result<Self, Error> {
        let mut parser = Parser::new();
        parser
            .set_language(&tree_sitter_bash::LANGUAGE.into())
            .map_err(|_| Error::Syntax("the grammar does not fit this build of tree-sitter"))?;
        Ok(Self { parser, steps: 0 })
    }

    /// Counts one command, keyword or operator.
    pub(super) fn step(&mut self) -> Result<(), Error> {
        self.steps += 1;
        match self.steps > STEP_LIMIT {
            true => Err(Error::TooMany),
            false => Ok(()),
        }
    }

    pub(super) fn parse(&mut self, mut outline: Outline) -> Result<Script, Error> {
        // Recovery from an error is slow, and its result would not be used.
        let mut stop_at_error = |state: &ParseState| match state.has_error() {
            true => ControlFlow::Break(()),
            false => ControlFlow::Continue(()),
        };
        let options = ParseOptions::new().progress_callback(&mut stop_at_error);
        let mut read = |offset: usize, _| outline.text.as_bytes().get(offset..).unwrap_or(&[]);
        let tree = self
            .parser
            .parse_with_options(&mut read, None, Some(options));
        self.parser.reset();
        let tree = tree.filter(|tree| !tree.root_node().has_error());
        let script = outline.script(&children(tree.as_ref().ok_or(MISPLACED)?.root_node()))?;
        match outline.pieces.is_empty() && outline.redirects.is_empty() {
            true => Ok(script),
            false => Err(MISPLACED),
        }
    }
}

fn children(node: Node) -> Vec<Node> {
    node.children(&mut node.walk()).collect()
}

impl Outline {
    /// The statements among `nodes`, whose other tokens are keywords and separators.
    fn script(&mut self, nodes: &[Node]) -> Result<Script, Error> {
        let mut script = Script::new();
        for node in nodes {
            if node.is_named() {
                script.push(self.statement(*node)?);
            } else if node.kind() == "&" {
                script.last_mut().ok_or(MISPLACED)?.background = true;
            }
        }
        Ok(script)
    }

    /// A chain is as deep as it is long, so it is flattened without recursion.
    fn statement(&mut self, node: Node) -> Result<Statement, Error> {
        let (mut chain, mut pending) = (Vec::<Pipeline>::new(), vec![node]);
        let mut operator = "&&";
        while let Some(node) = pending.pop() {
            match node.kind() {
                "list" | "pipeline" => pending.extend(children(node).into_iter().rev()),
                kind @ ("&&" | "||" | "|" | "|&") => operator = kind,
                _ if matches!(operator, "|" | "|&") => {
                    let stage = self.stage(node)?;
                    chain.last_mut().ok_or(MISPLACED)?.stages.push(stage);
                }
                _ => chain.push(Pipeline {
                    after_failure: operator == "||",
                    negated: self.negated.contains(&node.start_byte()),
                    stages: vec![self.stage(node)?],
                }),
            }
        }
        Ok(Statement {
            chain,
            background: false,
            starts_line: self.line_starts.contains(&node.start_byte()),
        })
    }

    fn stage(&mut self, node: Node) -> Result<Stage, Error> {
        let nodes = children(node);
        let piece = self.pieces.remove(&node.start_byte());
        let form = match (node.kind(), piece, nodes.as_slice()) {
            ("command", Some(Piece::Command(form)), [_]) => form,
            ("compound_statement", None, _) => Form::Group(self.script(&nodes)?),
            ("subshell", None, _) => Form::Subshell(self.script(&nodes)?),
            ("if_statement", None, _) => Form::If(self.branches(&nodes)?),
            ("while_statement", None, [condition @ .., body]) => {
                let header = Header::While(self.script(condition)?);
                Form::Loop(header, self.script(&children(*body))?)
            }
            ("for_statement", Some(Piece::Header(header)), [.., body]) => {
                Form::Loop(header, self.script(&children(*body))?)
            }
            ("case_statement", Some(Piece::Subject(subject)), _) => {
                let arms = nodes.iter().filter(|node| node.kind() == "case_item");
                let arms = arms.map(|arm| match self.pieces.remove(&arm.start_byte()) {
                    Some(Piece::Patterns(patterns)) => {
                        Ok((patterns, self.script(&children(*arm)[1..])?))
                    }
                    _ => Err(MISPLACED),
                });
                Form::Case(subject, arms.collect::<Result<_, _>>()?)
            }
            ("function_definition", Some(Piece::Function(name)), [.., body]) => {
                Form::Function(name, Rc::new(self.stage(*body)?))
            }
            _ => return Err(MISPLACED),
        };
        let redirects = self.redirects.remove(&node.end_byte()).unwrap_or_default();
        Ok(Stage { form, redirects })
    }

    fn branches(&mut self, nodes: &[Node]) -> Result<Vec<(Script, Script)>, Error> {
        let is_clause = |node: &Node| matches!(node.kind(), "elif_clause" | "else_clause");
        let (first, clauses) = nodes.split_at(nodes.iter().take_while(|n| !is_clause(n)).count());
        let clauses = clauses.iter().filter(|node| node.is_named());
        let all = std::iter::once(first.to_vec()).chain(clauses.map(|clause| children(*clause)));
        all.map(|nodes| {
            let then = nodes.iter().position(|node| node.kind() == "then");
            let (condition, body) = nodes.split_at(then.unwrap_or(0));
            Ok((self.script(condition)?, self.script(body)?))
        })
        .collect()
    }
}
