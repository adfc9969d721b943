//! Works out an expression as far as its operands are known.

use minijinja::machinery::ast::{self, BinOpKind, CallArg, CompareOpKind, Expr, UnaryOpKind};
use minijinja::value::{Tuple, ValueKind};
use minijinja::{ErrorKind, Value, context};

use super::filters::is_yes;
use super::renderer::{Renderer, Stop};
use super::unknown::{Presence, Unknown};

/// What looks only at the shape of a list or a mapping, so that its items may be unknown.
const STRUCTURAL: [&str; 20] = [
    "+",
    "combine",
    "count",
    "dict",
    "dict2items",
    "dictsort",
    "first",
    "get",
    "items",
    "items2dict",
    "iterable",
    "keys",
    "last",
    "length",
    "list",
    "mandatory",
    "mapping",
    "none",
    "string",
    "values",
];
/// The filters after which an unknown value still stands for the same setting.
const TRANSPARENT: [&str; 5] = ["int", "mandatory", "quote", "string", "trim"];
/// Python's methods that change a list or a mapping in place.
const MUTATING: [&str; 10] = [
    "append",
    "clear",
    "extend",
    "insert",
    "pop",
    "remove",
    "reverse",
    "setdefault",
    "sort",
    "update",
];
/// What a dot finds on every mapping in Python, though it is no key.
const MAPPING_METHODS: [&str; 11] = [
    "clear",
    "copy",
    "fromkeys",
    "get",
    "items",
    "keys",
    "pop",
    "popitem",
    "setdefault",
    "update",
    "values",
];
/// What it costs to hand an operation to the engine.
const STEPS_PER_OPERATION: usize = 10;

/// Whether a value holds as a condition, if that is known.
pub(super) fn truth(value: &Value) -> Option<bool> {
    match Unknown::of(value) {
        Some(unknown) => unknown.truth,
        None if value.is_safe() => Some(is_yes(value)),
        None => Some(value.is_true()),
    }
}

impl Renderer<'_> {
    pub(super) fn evaluate(&mut self, expr: &Expr) -> Result<Value, Stop> {
        self.nested(|it| match expr {
            Expr::Const(constant) => Ok(constant.value.clone()),
            Expr::Var(variable) => it.variable(variable.id),
            Expr::GetAttr(get) => {
                let whole = it.evaluate(&get.expr)?;
                let is_method = whole.kind() == ValueKind::Map
                    && MAPPING_METHODS.contains(&get.name)
                    && whole.get_attr(get.name).is_ok_and(|own| own.is_undefined());
                if is_method {
                    return Ok(format!("<built-in method {} of dict object>", get.name).into());
                }
                it.part(&whole, &get.name.into(), &name_in(&get.expr))
            }
            Expr::GetItem(get) => {
                let (whole, key) = (it.evaluate(&get.expr)?, it.evaluate(&get.subscript_expr)?);
                it.part(&whole, &key, &name_in(&get.expr))
            }
            Expr::Slice(slice) => {
                let mut operands = vec![it.evaluate(&slice.expr)?];
                for bound in [&slice.start, &slice.stop, &slice.step] {
                    operands.push(bound.as_ref().map_or(Ok(().into()), |end| it.evaluate(end))?);
                }
                it.compute("[:]", "v[0][v[1]:v[2]:v[3]]", &operands)
            }
            Expr::List(list) => it.each(&list.items).map(Value::from),
            Expr::Tuple(tuple) => it.each(&tuple.items).map(|items| Tuple::from(items).into()),
            Expr::Map(map) => {
                Ok(Value::from_pairs(it.each(&map.keys)?.into_iter().zip(it.each(&map.values)?)))
            }
            Expr::UnaryOp(unary) => {
                let value = it.evaluate(&unary.expr)?;
                match (&unary.op, truth(&value)) {
                    (UnaryOpKind::Not, Some(holds)) => Ok((!holds).into()),
                    (UnaryOpKind::Not, None) => it.compute("not", "not v[0]", &[value]),
                    (UnaryOpKind::Neg, _) => it.compute("-", "-v[0]", &[value]),
                }
            }
            Expr::BinOp(binary) => it.binary(binary),
            Expr::Compare(chain) => it.compare(chain),
            Expr::IfExpr(choice) => it.choice(choice),
            Expr::Filter(filter) => it.filter(filter),
            Expr::Test(test) => it.test(test),
            Expr::Call(call) => it.call(call),
        })
    }

    /// Works out `expr`, which a probe only asks whether it is defined.
    fn operand(&mut self, expr: &Expr, is_probe: bool) -> Result<Value, Stop> {
        let outer = self.is_probing;
        self.is_probing |= is_probe;
        let value = self.evaluate(expr);
        self.is_probing = outer;
        value
    }

    fn each(&mut self, items: &[Expr]) -> Result<Vec<Value>, Stop> {
        let item = |item| self.evaluate(item).and_then(|it| self.inspect(&it).map(|_| it));
        items.iter().map(item).collect()
    }

    /// An item or a field of `whole`, which the template calls `name`.
    pub(super) fn part(&mut self, whole: &Value, key: &Value, name: &str) -> Result<Value, Stop> {
        let (name, presence) = match (Unknown::of(whole), Unknown::of(key)) {
            (None, None) => match whole.get_item(key) {
                Ok(part) if !part.is_undefined() => return Ok(part),
                _ => (Some(name), Presence::Absent),
            },
            (Some(unknown), None) => (unknown.path(), unknown.presence),
            _ => (None, Presence::Open),
        };
        let operands = [whole.clone(), key.clone()];
        let Some(name) = name else { return self.compute("[]", "v[0][v[1]]", &operands) };
        self.inspect(key)?;
        let path = format!("{name}.{key}");
        let is_plain = path.chars().all(|c| c.is_ascii_alphanumeric() || "_.".contains(c));
        Ok(match self.given(&path)?.or_else(|| self.group(&path)) {
            Some(value) => value,
            None if is_plain => Unknown::variable(&path, presence).into(),
            None => Unknown { presence, ..Unknown::computed(name, &path, &[]) }.into(),
        })
    }

    /// Has the engine work out `formula`, in which `v` is the list of operands. What it cannot work
    /// out is unknown.
    fn compute(&mut self, name: &str, formula: &str, operands: &[Value]) -> Result<Value, Stop> {
        self.spend(STEPS_PER_OPERATION)?;
        let mut cause = None;
        for operand in operands {
            cause = cause.or(self.inspect(operand)?);
        }
        self.spend(growth(name, operands) / 64)?;
        let is_whole = operands.iter().all(|operand| Unknown::of(operand).is_none());
        let is_text = |operand: &Value| operand.as_str().is_some();
        let joins = name == "~" || name == "join" && is_whole;
        let (formula, joins) = match name {
            "+" if !is_whole && operands.iter().any(is_text) => ("v[0] ~ v[1]", true),
            _ => (formula, joins),
        };
        if cause.is_none() || joins || is_whole && STRUCTURAL.contains(&name) {
            let variables = context! { v => operands.to_vec() };
            match self.engine.compile_expression(formula).and_then(|it| it.eval(variables)) {
                Ok(value) if !value.is_undefined() => {
                    self.inspect(&value)?;
                    return Ok(match cause.filter(|_| joins) {
                        Some(cause) => Unknown::partial(&cause, value.to_string()).into(),
                        None if value.is_safe() && name != "mandatory" => value.as_str().into(),
                        None => value,
                    });
                }
                Err(error) if error.kind() == ErrorKind::OutOfFuel => return Err(Stop::TooMuch),
                _ => {}
            }
        }
        let name = if name.starts_with(char::is_alphabetic) { name } else { "operator" };
        Ok(Unknown::computed(&cause.unwrap_or(format!("{name}()")), formula, operands).into())
    }

    fn binary(&mut self, binary: &ast::BinOp) -> Result<Value, Stop> {
        let left = self.evaluate(&binary.left)?;
        let sign = match binary.op {
            BinOpKind::ScAnd => return self.either(left, &binary.right, false),
            BinOpKind::ScOr => return self.either(left, &binary.right, true),
            BinOpKind::Eq => "==",
            BinOpKind::Ne => "!=",
            BinOpKind::Lt => "<",
            BinOpKind::Lte => "<=",
            BinOpKind::Gt => ">",
            BinOpKind::Gte => ">=",
            BinOpKind::Add => "+",
            BinOpKind::Sub => "-",
            BinOpKind::Mul => "*",
            BinOpKind::Div => "/",
            BinOpKind::FloorDiv => "//",
            BinOpKind::Rem => "%",
            BinOpKind::Pow => "**",
            BinOpKind::Concat => "~",
            BinOpKind::In => "in",
        };
        let operands = [left, self.evaluate(&binary.right)?];
        self.compute(sign, &format!("v[0] {sign} v[1]"), &operands)
    }

    /// `or` and `and`, which one operand with the `decisive` truth settles.
    fn either(&mut self, left: Value, right: &Expr, decisive: bool) -> Result<Value, Stop> {
        match truth(&left) {
            Some(holds) if holds == decisive => Ok(left),
            Some(_) => self.evaluate(right),
            None => {
                let right = self.evaluate(right)?;
                let truth = truth(&right).filter(|&holds| holds == decisive);
                let open = self.open(if decisive { "or" } else { "and" }, &[left, right])?;
                Ok(Unknown { truth, ..open }.into())
            }
        }
    }

    /// The result of an operation whose first operand is unknown.
    pub(super) fn open(&mut self, name: &str, operands: &[Value]) -> Result<Unknown, Stop> {
        let cause = self.inspect(&operands.to_vec().into())?;
        Ok(Unknown::computed(&cause.unwrap_or(format!("{name}()")), name, operands))
    }

    fn compare(&mut self, chain: &ast::Compare) -> Result<Value, Stop> {
        let (mut formula, mut operands) = ("v[0]".to_owned(), vec![self.evaluate(&chain.expr)?]);
        for link in &chain.ops {
            let sign = match link.op {
                CompareOpKind::Eq => "==",
                CompareOpKind::Ne => "!=",
                CompareOpKind::Lt => "<",
                CompareOpKind::Lte => "<=",
                CompareOpKind::Gt => ">",
                CompareOpKind::Gte => ">=",
                CompareOpKind::In => "in",
                CompareOpKind::NotIn => "not in",
            };
            formula += &format!(" {sign} v[{}]", operands.len());
            operands.push(self.evaluate(&link.expr)?);
        }
        self.compute("<", &formula, &operands)
    }

    fn choice(&mut self, choice: &ast::IfExpr) -> Result<Value, Stop> {
        let test = self.evaluate(&choice.test_expr)?;
        let branches = [Some(&choice.true_expr), choice.false_expr.as_ref()];
        let mut branch =
            |index: usize| branches[index].map_or(Ok("".into()), |it| self.evaluate(it));
        match truth(&test) {
            Some(holds) => branch(usize::from(!holds)),
            None => {
                let operands = [test, branch(0)?, branch(1)?];
                self.open("if", &operands).map(Value::from)
            }
        }
    }

    /// Adds the arguments to `operands`, and gives them as a formula has them.
    fn arguments(&mut self, all: &[CallArg], operands: &mut Vec<Value>) -> Result<String, Stop> {
        let mut formula = Vec::new();
        for argument in all {
            let (prefix, expr) = match argument {
                CallArg::Pos(expr) => (String::new(), expr),
                CallArg::Kwarg(name, expr) => (format!("{name}="), expr),
                CallArg::PosSplat(expr) => ("*".into(), expr),
                CallArg::KwargSplat(expr) => ("**".into(), expr),
            };
            formula.push(format!("{prefix}v[{}]", operands.len()));
            operands.push(self.evaluate(expr)?);
        }
        Ok(formula.join(", "))
    }

    fn filter(&mut self, filter: &ast::Filter) -> Result<Value, Stop> {
        let name = filter.name.trim_start_matches("ansible.builtin.");
        let is_probe = ["default", "d"].contains(&name);
        let input = filter.expr.as_ref().map_or(Ok("".into()), |it| self.operand(it, is_probe))?;
        let mut operands = vec![input];
        let arguments = self.arguments(&filter.args, &mut operands)?;
        let presence = Unknown::of(&operands[0]).map(|unknown| unknown.presence);
        match (name, &operands[..]) {
            ("default" | "d", [value, rest @ ..]) => self.or_default(value, rest),
            ("ternary", [test, _, _, other]) if test.is_none() => Ok(other.clone()),
            ("ternary", [test, yes, no, ..])
                if truth(test).is_some() && !arguments.contains('=') =>
            {
                Ok(if truth(test) == Some(true) { yes } else { no }.clone())
            }
            (_, [value]) if presence.is_some() && TRANSPARENT.contains(&name) => Ok(value.clone()),
            _ => self.compute(name, &format!("v[0] | {name}({arguments})"), &operands),
        }
    }

    fn or_default(&mut self, value: &Value, arguments: &[Value]) -> Result<Value, Stop> {
        let fallback = arguments.first().cloned().unwrap_or_else(|| "".into());
        let replaces_false = arguments.get(1).map_or(Some(false), truth);
        match (Unknown::of(value), replaces_false, truth(value)) {
            (Some(Unknown { presence: Presence::Absent, .. }), ..) => Ok(fallback),
            (Some(unknown @ Unknown { presence: Presence::NotGiven, .. }), ..) => {
                self.inspect(&fallback)?;
                let text = fallback.to_string();
                // An empty text would leave its line without the value that is surely given.
                let defaulted = Unknown { text, presence: Presence::Defaulted, ..unknown.clone() };
                Ok(if defaulted.text.is_empty() { unknown.opened() } else { defaulted }.into())
            }
            (None, Some(false), _) | (.., Some(true)) => Ok(value.clone()),
            (None, Some(true), _) => Ok(fallback),
            _ => self
                .open("default", &[std::slice::from_ref(value), arguments].concat())
                .map(Value::from),
        }
    }

    fn test(&mut self, test: &ast::Test) -> Result<Value, Stop> {
        let name = test.name.trim_start_matches("ansible.builtin.");
        let mut operands =
            vec![self.operand(&test.expr, ["defined", "undefined"].contains(&name))?];
        let arguments = self.arguments(&test.args, &mut operands)?;
        match (name, Unknown::of(&operands[0]).map(|unknown| unknown.presence)) {
            ("defined" | "undefined", presence @ (None | Some(Presence::Absent))) => {
                Ok((presence.is_none() == (name == "defined")).into())
            }
            _ => self.compute(name, &format!("v[0] is {name}({arguments})"), &operands),
        }
    }

    pub(super) fn call(&mut self, call: &ast::Call) -> Result<Value, Stop> {
        let (name, callee, mut operands) = match &call.expr {
            Expr::Var(function) => {
                let name = if function.id == "namespace" { "dict" } else { function.id };
                (name, name.to_owned(), Vec::new())
            }
            Expr::GetAttr(method) => {
                let receiver = self.evaluate(&method.expr)?;
                (method.name, format!("v[0].{}", method.name), vec![receiver])
            }
            other => ("call", "v[0]".to_owned(), vec![self.evaluate(other)?]),
        };
        let arguments = self.arguments(&call.args, &mut operands)?;
        let is_collection = |it: &Value| matches!(it.kind(), ValueKind::Seq | ValueKind::Map);
        if MUTATING.contains(&name) && operands.first().is_some_and(is_collection) {
            let path = name_in(&call.expr);
            let changed = Unknown::computed(&format!("{name}()"), &path, &[]);
            self.change(path.split('.').next().unwrap_or_default(), changed.into());
            return match name {
                "pop" | "setdefault" => self.open(name, &operands).map(Value::from),
                _ => Ok(().into()),
            };
        }
        self.compute(name, &format!("{callee}({arguments})"), &operands)
    }
}

/// How large the result of an operation can be, if that is far more than its operands.
fn growth(name: &str, operands: &[Value]) -> usize {
    match name {
        "batch" | "indent" | "join" | "replace" | "slice" => {
            let sizes = operands.iter().map(|it| it.as_usize().or(it.len()).unwrap_or(1).max(1));
            sizes.fold(1, usize::saturating_mul)
        }
        // Any number in the pattern may be a width.
        "format" => {
            let pattern = operands.first().and_then(Value::as_str).unwrap_or_default();
            let numbers = pattern.split(|c: char| !c.is_ascii_digit()).flat_map(str::parse);
            numbers.fold(0, usize::saturating_add)
        }
        _ => 0,
    }
}

/// What an expression is called, such as `master.port`.
pub(super) fn name_in(expr: &Expr) -> String {
    match expr {
        Expr::Var(variable) => variable.id.into(),
        Expr::GetAttr(get) => format!("{}.{}", name_in(&get.expr), get.name),
        Expr::GetItem(get) => format!("{}.{}", name_in(&get.expr), name_in(&get.subscript_expr)),
        Expr::Const(constant) if constant.value.is_number() => constant.value.to_string(),
        Expr::Filter(filter) => filter.expr.as_ref().map_or("item".into(), name_in),
        _ => "item".into(),
    }
}
