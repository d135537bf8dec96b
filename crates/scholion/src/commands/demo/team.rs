//! More work on the demo's shop, so that every view of the dashboard has something to show.

use scholion_model::{Error, IoContext, Result};

use super::stage::Stage;

/// An agent's name and its command, or an edit: a path, the text to replace and its replacement, split by bars.
const SCRIPT: &str = r#"
claude agent set claude --best python --cost 3 --max-open 1
claude agent set codex --best tests --can python --cost 2 --max-open 3
claude agent set gemini --best docs --can python --cost 1 --max-open 2
claude convention add --glob shop/** --summary "Money is Decimal, never float" --required
gemini record --no-task --kind note --anchor shop/invoice.py:invoice --summary "The accounts export reads the key `due`, so it must keep its name"
gemini record --no-task --kind decision --anchor shop/cart.py:Cart.total --summary "The discount comes off before shipping is added"
gemini task start --title "Show the fee on invoices" --goal "Customers ask what the extra 4.90 is. List shipping as its own line."
cd ws/shop/show-the-fee-on-invoices
edit shop/invoice.py|    return {"due": amount + shipping(amount)}|    fee = shipping(amount)\n    return {"shipping": fee, "due": amount + fee}
gemini submit --record "decision: Add a key and keep `due`, so that old readers go on working @ shop/invoice.py:invoice"
claude review --approve --summary "The export still reads it"
cd shop
claude merge show-the-fee-on-invoices
gemini task start --title "Cap the discount" --goal "A discount larger than the cart must not make the total negative"
cd ws/shop/cap-the-discount
edit shop/cart.py|sum(self.prices) - self.discount|max(sum(self.prices) - self.discount, 0)
gemini record --kind attempt --anchor shop/cart.py:Cart.total --summary "Capping in the constructor misses discounts that are set later"
gemini submit --record "decision: Cap at zero where the total is worked out @ shop/cart.py:Cart.total"
cd shop
claude task start --title "Express delivery" --goal "Offer next-day delivery for a flat 12.00"
cd ws/shop/express-delivery
edit shop/fees.py|\n\ndef shipping|EXPRESS_FEE = Decimal("12.00")\n\n\ndef shipping
claude handoff --done "The fee" --remaining "Let the cart choose it" --questions "Is express free above 50 too?"
cd shop
claude task start --title "Round prices per line" --goal "Round each line to cents before they are summed"
claude post --title "Test the boundary" --goal "Cover a total of exactly 50.00" --needs tests --after free-shipping
claude post --title "Explain the fees" --goal "Describe shipping in the README" --needs docs
claude post --title "Store rates in the database" --goal "Fees should change without a release" --needs sql
"#;

impl Stage<'_> {
    pub(super) fn add_team(&mut self) -> Result<()> {
        let program = std::env::current_exe().doing("find", "this program".as_ref())?;
        self.folder = self.root.join("shop");
        for (first, rest) in SCRIPT.lines().filter_map(|line| line.split_once(' ')) {
            match (first, &*rest.replace("\\n", "\n").split('|').collect::<Vec<_>>()) {
                ("cd", _) => self.folder = self.root.join(rest),
                ("edit", [path, old, new]) => {
                    let text = std::fs::read_to_string(self.folder.join(path)).doing("read", path.as_ref())?;
                    self.write(path, &text.replacen(old, new, 1))?;
                }
                (agent, _) => {
                    let words =
                        shlex::split(rest).ok_or_else(|| Error::unexpected("a quote in the demo is not closed"))?;
                    self.spawn(&program, agent, &words.iter().map(String::as_str).collect::<Vec<_>>(), 0)?;
                }
            }
        }
        Ok(())
    }
}
