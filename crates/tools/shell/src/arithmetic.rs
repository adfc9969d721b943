//! `$((...))`. A result that is not known is `None`.

use brush_parser::ast::{
    ArithmeticExpr as Expr, ArithmeticTarget as Target, BinaryOperator as Binary,
    UnaryAssignmentOperator as Step, UnaryOperator as Unary, UnexpandedArithmeticExpr,
};

use crate::parse;
use crate::shell::Shell;
use crate::unknown::is_known;
use crate::value::Value;

impl Shell {
    pub(crate) fn calculate(&mut self, source: &UnexpandedArithmeticExpr) -> Option<i64> {
        let expanded = self.string(&self.value(&source.value));
        let result = self.evaluate(&expanded);
        let assigns = ["++", "--", "="].iter().any(|sign| source.value.contains(sign));
        let compares = ["==", "!=", "<=", ">="].iter().any(|sign| source.value.contains(sign));
        if !is_known(&expanded) && assigns && !compares {
            self.gap("a calculation with an unknown value sets a variable");
        }
        result
    }

    /// The value of an expression that has been expanded.
    pub(crate) fn evaluate(&mut self, text: &Value) -> Option<i64> {
        (is_known(text) && self.spend(16 * text.size())).then_some(())?;
        self.number(&parse::arithmetic(text.text())?)
    }

    /// The position that an index names in an array of this length.
    pub(crate) fn index(&mut self, source: &str, length: usize) -> Option<usize> {
        let index = self.calculate(&UnexpandedArithmeticExpr { value: source.to_owned() })?;
        usize::try_from(if index < 0 { index + length as i64 } else { index }).ok()
    }

    /// The numbers from `first` to `last`, or none if the budget does not allow them.
    pub(crate) fn sequence(
        &mut self,
        first: i64,
        step: i64,
        last: i64,
    ) -> impl Iterator<Item = String> + use<> {
        let [first, step, last] = [first, step, last].map(i128::from);
        let count = (last - first + step).checked_div(step).unwrap_or(0).max(0);
        let is_affordable = self.spend(usize::try_from(count * 256).unwrap_or(usize::MAX));
        (0..if is_affordable { count } else { 0 })
            .map(move |index| (first + index * step).to_string())
    }

    fn number(&mut self, expression: &Expr) -> Option<i64> {
        self.nested(|shell| match expression {
            Expr::Literal(number) => Some(*number),
            Expr::Reference(target) => shell.load(target),
            Expr::UnaryOp(operator, operand) => {
                shell.number(operand).map(|number| match operator {
                    Unary::UnaryPlus => number,
                    Unary::UnaryMinus => number.wrapping_neg(),
                    Unary::BitwiseNot => !number,
                    Unary::LogicalNot => i64::from(number == 0),
                })
            }
            Expr::BinaryOp(operator, left, right) => match (operator, shell.number(left)) {
                (Binary::LogicalAnd, Some(0)) => Some(0),
                (Binary::LogicalOr, Some(left)) if left != 0 => Some(1),
                (_, left) => shell.number(right).and_then(|right| apply(operator, left?, right)),
            },
            Expr::Conditional(condition, yes, no) => {
                let chosen = if shell.number(condition)? != 0 { yes } else { no };
                shell.number(chosen)
            }
            Expr::Assignment(target, value) => {
                let number = shell.number(value);
                shell.store(target, number)
            }
            Expr::BinaryAssignment(operator, target, value) => {
                let operands = shell.load(target).zip(shell.number(value));
                shell.store(target, operands.and_then(|(old, value)| apply(operator, old, value)))
            }
            Expr::UnaryAssignment(step, target) => {
                let rises = matches!(step, Step::PrefixIncrement | Step::PostfixIncrement);
                let old = shell.load(target);
                let new = shell
                    .store(target, old.map(|old| old.wrapping_add(if rises { 1 } else { -1 })));
                if matches!(step, Step::PrefixIncrement | Step::PrefixDecrement) {
                    new
                } else {
                    old
                }
            }
        })?
    }

    fn load(&mut self, target: &Target) -> Option<i64> {
        let value = match target {
            Target::Variable(name) => self.variable(name),
            Target::ArrayElement(name, index) => {
                let index = self.number(index).and_then(|index| usize::try_from(index).ok());
                self.element(name, index)
            }
        };
        value.map_or(Some(0), |value| self.evaluate(&value))
    }

    fn store(&mut self, target: &Target, number: Option<i64>) -> Option<i64> {
        let value = match number {
            Some(number) => self.value(number.to_string()),
            None => self.unknown("number"),
        };
        match target {
            Target::Variable(name) => self.state.set(name, value),
            Target::ArrayElement(..) => {
                self.gap("a calculation that sets an array is not followed")
            }
        }
        number
    }
}

fn apply(operator: &Binary, left: i64, right: i64) -> Option<i64> {
    Some(match operator {
        Binary::Add => left.wrapping_add(right),
        Binary::Subtract => left.wrapping_sub(right),
        Binary::Multiply => left.wrapping_mul(right),
        Binary::Divide => left.checked_div(right)?,
        Binary::Modulo => left.checked_rem(right)?,
        Binary::Power => left.wrapping_pow(u32::try_from(right).ok()?),
        Binary::ShiftLeft => left.wrapping_shl(right as u32),
        Binary::ShiftRight => left.wrapping_shr(right as u32),
        Binary::BitwiseAnd => left & right,
        Binary::BitwiseXor => left ^ right,
        Binary::BitwiseOr => left | right,
        Binary::Comma => right,
        Binary::LessThan => i64::from(left < right),
        Binary::LessThanOrEqualTo => i64::from(left <= right),
        Binary::GreaterThan => i64::from(left > right),
        Binary::GreaterThanOrEqualTo => i64::from(left >= right),
        Binary::Equals => i64::from(left == right),
        Binary::NotEquals => i64::from(left != right),
        Binary::LogicalAnd => i64::from(left != 0 && right != 0),
        Binary::LogicalOr => i64::from(left != 0 || right != 0),
    })
}
