//! The price and the stock that a page shows beside its product's heading and its buy button.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;
use rust_decimal::Decimal;

use super::labels::{Beside, Label};
use super::schema_org::Claim;
use super::screen::{Hint, Part, Screen};
use crate::money::amounts_in_label;
use crate::text::pattern;
use crate::{Amount, Currency, Stock, Unit};

const MAX_TAGS: usize = 3000;
/// Below the first, a tag is not believed. From the second, it is believed over the markup.
const LIKELY: f32 = 1.5;
const SURE: f32 = 6.0;

static RANGE: LazyLock<Regex> = LazyLock::new(|| pattern(r"^ ?(?:[-–—~]|to) ?$"));
static BUY: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"add to (?:my |shopping )?(?:cart|bag|basket|trolley)|buy (?:it )?now|in den (?:warenkorb|einkaufswagen)|ajouter au panier|al (?:carrito|carrello)|comprar|in winkelwagen|do koszyka|в корзину|купить|加入购物[车袋篮]|立即购买|カートに",
    )
});
static OTHERS_HEADING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?m)^.{0,30}(?:related (?:products|items)|(?:may|might) (?:also )?like|also (?:bought|viewed|like)|similar (?:products|items)|recommended
          |recently viewed|bought together|more from|complete the (?:look|set)|(?:pairs|goes) well|other products|you.ll (?:also )?love|猜你喜欢|相关(?:商品|产品)|推荐商品).{0,30}$",
    )
});
static NO_PRICE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?m)^(?:(?:call|contact us|ask|log ?in|sign in) (?:for|to see) pric(?:e|ing)|price on (?:request|application)|(?:价格)?面议)",
    )
});
static STOCK: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?m)(?:^|[1-9][0-9]* |[.,][0-9]+ |: ?)(?:this (?:item|product) is |sorry,? )?(?:currently |temporarily )?(?:(?<out>sold ?out|out of stock(?: and unavailable)?|(?:not|0) in stock|nicht auf lager|没有货|unavailable|no longer available|discontinued
          |ausverkauft|nicht (?:mehr )?(?:verfugbar|lieferbar)|rupture de stock|epuise|agotado|esaurito|uitverkocht|нет в наличии|已?售[罄完]|暂时?[缺无]货|[缺无]货|已下架|在库切れ)
          |(?<later>pre-?order(?: now)?|预售|预订)|in stock|auf lager|en stock|в наличии|[有现]货)(?: online)?[ .!。]*(?:$|add to|[-–—,.] )",
    )
});

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Selling,
    /// It sells at this, unless a sale price is beside it.
    Regular,
    /// The same, unless any lower price is.
    Old,
    /// These are not what the product costs today. The first two outweigh markup that gives them.
    Struck,
    Conditional,
    Other,
}

/// An amount that a visitor sees.
#[derive(Clone)]
pub(super) struct Tag {
    amount: Amount,
    pub unit: Option<Unit>,
    pub is_from: bool,
    part: usize,
    role: Role,
    is_sale: bool,
    is_untaxed: bool,
    /// A word or a unit follows it, or it is without tax, so it is not the other half of a sale.
    is_qualified: bool,
    is_elsewhere: bool,
    score: f32,
}

impl Tag {
    fn is_ruled_out(&self) -> bool {
        matches!(self.role, Role::Struck | Role::Conditional | Role::Other)
    }

    pub fn is(&self, amount: Decimal) -> bool {
        [self.amount.value, self.amount.number.as_decimals()].contains(&amount)
    }

    pub fn value(&self, currency: Option<Currency>) -> Decimal {
        self.amount.value_in(currency, None)
    }
}

pub(super) struct BuyBox {
    pub price: Option<Tag>,
    pub stock: Stock,
    pub has_buy_button: bool,
    tags: Vec<Tag>,
}

/// Where the product is on the screen.
struct Layout<'a> {
    screen: &'a Screen,
    heading: Option<&'a Part>,
    button: Option<usize>,
    /// Where other products begin.
    end: usize,
}

impl BuyBox {
    pub fn find(screen: &Screen, claims: &[Claim]) -> Self {
        let layout = Layout::of(screen);
        let amounts = amounts_in_label(&screen.text).into_iter().filter(|it| !it.value.is_zero());
        let mut tags: Vec<_> = amounts.filter_map(|amount| layout.tag(amount)).take(MAX_TAGS).collect();
        rule_out_by_neighbours(&mut tags, &screen.text);
        weigh_together(&mut tags, screen, claims);
        let best = tags.iter().filter(|tag| !tag.is_ruled_out()).rev().max_by(|a, b| a.score.total_cmp(&b.score));
        let start = layout.heading.map_or(0, |it| it.span.end);
        let is_withheld =
            |tag: &Tag| screen.text.get(start..tag.amount.span.start).is_some_and(|above| NO_PRICE.is_match(above));
        let price = best.filter(|tag| tag.score >= LIKELY && !is_withheld(tag)).cloned();
        Self { stock: layout.stock(price.as_ref()), has_buy_button: layout.button.is_some(), price, tags }
    }

    pub fn shows(&self, amount: Decimal) -> bool {
        self.tags.iter().any(|tag| tag.amount.value == amount)
    }

    pub fn shows_as_untaxed(&self, amount: Decimal) -> bool {
        self.tags.iter().any(|tag| tag.is(amount) && tag.is_untaxed && !tag.is_elsewhere)
    }

    /// Markup goes stale, or gives the price before the sale, or a member's, or one in cents.
    pub fn overrules(&self, claimed: Decimal) -> bool {
        let same = self.tags.iter().filter(|tag| tag.is(claimed) && !tag.is_elsewhere);
        let is_struck = same.clone().any(|tag| tag.role == Role::Struck);
        match (same.max_by(|a, b| a.score.total_cmp(&b.score)), &self.price) {
            (_, Some(shown)) if shown.is(claimed) => false,
            (None, shown) => shown.as_ref().is_some_and(|it| it.score >= SURE || it.is(claimed / Decimal::ONE_HUNDRED)),
            (Some(best), shown) => {
                best.role == Role::Conditional || (is_struck && best.is_ruled_out() && shown.is_some())
            }
        }
    }
}

/// The high end of a range, and the price before a sale.
fn rule_out_by_neighbours(tags: &mut [Tag], text: &str) {
    for at in 1..tags.len() {
        let (first, second) = (&tags[at - 1], &tags[at]);
        if RANGE.is_match(&text[first.amount.span.end..second.amount.span.start])
            && second.amount.value > first.amount.value
        {
            (tags[at - 1].is_from, tags[at].role) = (true, Role::Other);
        }
    }
    for at in 0..tags.len() {
        let tag = &tags[at];
        let role_beside = |other: &Tag| {
            let [first, second] =
                if other.amount.span.start < tag.amount.span.start { [other, tag] } else { [tag, other] }
                    .map(|it| &it.amount.span);
            let is_lower = !other.is_ruled_out() && other.unit == tag.unit && other.amount.value < tag.amount.value;
            if tag.is_ruled_out()
                || !is_lower
                || second.start - first.end > 100
                || other.is_elsewhere != tag.is_elsewhere
            {
                return None;
            }
            // Two prices with no word between them are likely a sale, whatever strikes the higher one out.
            let is_pair =
                !other.is_qualified && !text[first.end..second.start].contains(|c: char| c.is_alphabetic() || c == '(');
            let has_discount = text[first.end..text.floor_char_boundary(second.end + 8)].contains('%');
            match tag.role {
                Role::Regular | Role::Old if other.is_sale || (is_pair && tag.role == Role::Old) => Some(Role::Struck),
                _ if is_pair && other.amount.value * Decimal::from(4) > tag.amount.value && tag.unit.is_some() => {
                    Some(if has_discount { Role::Struck } else { Role::Other })
                }
                _ => None,
            }
        };
        let role = tags[at.saturating_sub(2)..tags.len().min(at + 3)].iter().find_map(role_beside);
        tags[at].role = role.unwrap_or(tags[at].role);
    }
}

fn weigh_together(tags: &mut [Tag], screen: &Screen, claims: &[Claim]) {
    // What stands beside a struck-through price is the selling one.
    for at in 0..tags.len() {
        let is_its_old_price = |other: &Tag| {
            other.is_ruled_out()
                && other.amount.value > tags[at].amount.value
                && other.amount.span.start.abs_diff(tags[at].amount.span.start) < 40
        };
        tags[at].score +=
            if tags[at.saturating_sub(1)..tags.len().min(at + 2)].iter().any(is_its_old_price) { 1.5 } else { 0.0 };
    }
    let looks: Vec<_> = tags
        .iter()
        .map(|tag| screen.around(tag.part).take(5).fold(0, |all: u64, part| all.rotate_left(7) ^ part.look))
        .collect();
    let own_values: Vec<_> =
        tags.iter().filter(|tag| !tag.is_ruled_out() && tag.score > 0.0).map(|tag| tag.amount.value).collect();
    for (tag, look) in tags.iter_mut().zip(&looks) {
        // A page repeats its own price.
        tag.score +=
            own_values.iter().filter(|value| **value == tag.amount.value).count().clamp(1, 3) as f32 * 0.75 - 0.75;
        let alike = looks.iter().filter(|other| *other == look).count();
        tag.score += if claims.iter().flat_map(Claim::readings).any(|amount| tag.is(amount)) { 3.0 } else { 0.0 };
        // Cards of other products are alike.
        tag.score -= if alike >= 3 { 2.5 } else { 0.0 };
    }
}

impl<'a> Layout<'a> {
    fn of(screen: &'a Screen) -> Self {
        let heading = screen.heading.as_ref().map(|(part, _)| &screen.parts[*part]);
        let start = heading.map_or(0, |it| it.span.end);
        let end = OTHERS_HEADING.find_at(&screen.text, start).map_or(screen.text.len(), |it| it.start());
        let mut layout = Self { screen, heading, button: None, end };
        let is_own_button = |at: &usize| {
            screen.around(screen.part_at(*at)).take(4).any(|it| it.is(Hint::Button)) && !layout.is_elsewhere(*at)
        };
        layout.button = BUY.find_iter(&screen.text[start..]).map(|it| start + it.start()).find(is_own_button);
        layout
    }

    /// The parts around `offset` that do not also hold the heading.
    fn own_parts(&self, offset: usize) -> impl Iterator<Item = &Part> {
        let holds_heading = |part: &Part| {
            self.heading.is_some_and(|it| part.span.start <= it.span.start && it.span.end <= part.span.end)
        };
        self.screen.around(self.screen.part_at(offset)).take_while(move |part| !holds_heading(part))
    }

    fn is_elsewhere(&self, offset: usize) -> bool {
        offset > self.end || self.own_parts(offset).any(|part| part.is(Hint::Elsewhere))
    }

    fn tag(&self, amount: Amount) -> Option<Tag> {
        let (text, Range { start, end }) = (&self.screen.text, amount.span.clone());
        let digits = start + text[start..end].find(|c: char| c.is_numeric()).unwrap_or(0);
        let part = self.screen.part_at(digits);
        // A hint on a part that holds much else is not about this amount.
        let near = |bytes: usize, hint: Hint| {
            self.screen.around(part).take(6).take_while(|it| it.span.len() <= bytes + end - start).any(|it| it.is(hint))
        };
        let (before, after) = (
            &text[text.floor_char_boundary(start.saturating_sub(64))..start],
            &text[end..text.floor_char_boundary(end + 84)],
        );
        let beside = Beside { before, after };
        // The 24 of "for 24 months".
        let is_a_count = || beside.is_qualified() && amount.value.scale() == 0 && end - start <= 3;
        if after.trim_start().starts_with('%') || (amount.unit.is_none() && (!near(20, Hint::Price) || is_a_count())) {
            return None;
        }
        let is_in_prose = (start > 60 && !before.contains('\n')) || (after.len() > 80 && !after.contains('\n'));
        let is_elsewhere = self.is_elsewhere(digits);
        let is_untaxed = near(20, Hint::BeforeTax) || beside.says(Label::BeforeTax);
        let is_sale = near(30, Hint::Current) || beside.says(Label::Sale);
        let roles = [
            (near(20, Hint::Struck) || beside.says(Label::Struck), Role::Struck),
            (beside.says(Label::Conditional), Role::Conditional),
            (near(40, Hint::Other) || beside.says(Label::Other) || before.ends_with(" -"), Role::Other),
            (near(30, Hint::Old), Role::Old),
            (near(30, Hint::Regular) || beside.says(Label::Regular), Role::Regular),
        ];
        let weights = [
            (near(120, Hint::Price), 3.0),
            (is_sale || beside.says(Label::Price), 1.0),
            (self.screen.around(part).any(|it| it.is(Hint::Product)), 0.5),
            (self.button.is_some_and(|button| digits < button && button - digits < 600), 1.5),
            (amount.unit.is_none(), -1.5),
            (is_in_prose, -3.0),
            (is_elsewhere, -5.0),
            (self.own_parts(digits).any(|it| it.is(Hint::Aside)), -2.0),
            (is_untaxed, -2.0),
            (self.own_parts(digits).any(|it| it.is(Hint::Link)), -4.0),
        ];
        Some(Tag {
            score: weights.into_iter().filter(|(holds, _)| *holds).map(|(_, weight)| weight).sum::<f32>()
                + self.nearness(digits),
            role: roles.into_iter().find(|(holds, _)| *holds).map_or(Role::Selling, |(_, role)| role),
            is_from: beside.says(Label::From),
            is_qualified: is_untaxed || beside.is_qualified(),
            is_sale,
            is_untaxed,
            unit: amount.unit,
            amount,
            part,
            is_elsewhere,
        })
    }

    /// From 3, just after the heading, down to -3.
    fn nearness(&self, offset: usize) -> f32 {
        let Some(heading) = self.heading else { return 0.0 };
        let distance = if offset >= heading.span.start {
            offset.saturating_sub(heading.span.end)
        } else {
            (heading.span.start - offset) * 4
        };
        (3.0 - (1.0 + distance as f32 / 150.0).log2()).max(-3.0)
    }

    /// The worst that a line of the box says.
    fn stock(&self, price: Option<&Tag>) -> Stock {
        let (text, start) = (&self.screen.text, self.heading.map_or(0, |it| it.span.start));
        let reach =
            [price.map(|tag| tag.amount.span.end), self.button].into_iter().flatten().fold(start, usize::max) + 600;
        let lines = STOCK.captures_iter(&text[start..text.floor_char_boundary(reach)]);
        let own = lines.filter(|line| {
            let at = start + line.get_match().start() + 1;
            !self.is_elsewhere(at) && !self.own_parts(at).any(|part| part.is(Hint::Aside) || part.is(Hint::Link))
        });
        let stocks = own.map(|line| match (line.name("out"), line.name("later")) {
            (Some(_), _) => Stock::OutOfStock,
            (_, Some(_)) => Stock::Preorder,
            _ => Stock::InStock,
        });
        stocks
            .min_by_key(|stock| [Stock::OutOfStock, Stock::Preorder, Stock::InStock].iter().position(|it| it == stock))
            .unwrap_or_default()
    }
}
