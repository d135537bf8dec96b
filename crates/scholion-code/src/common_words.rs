//! The words that say little about what a text is about.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use crate::words::{self, Word};

/// Requests are written in these words and code is not, so they look rare while saying nothing of the topic.
const STOCK: &str = "actual actually add allow already always avoid behavior behaviour better bug case cause \
    change closes com commit correct correctly currently describe ensure even example expected feat feature fix \
    following github however https implement improve instead introduce issue like longer look make minor more need \
    only perf please possible pr prevent previously problem properly refactor regression reproduce seems since still \
    summary support thanks think unnecessary update use want way without work wrong";
/// People say these to an agent whatever the work is.
const CHAT: &str = "after afternoon again agree ahead all alright am another answer any anything apologies approach \
    are around ask asked awesome back bad before begin both brief bye came can carry cheers come concise confused \
    continue cool course day different doing done down each earlier either else enough evening ever every everything \
    exactly excellent explain far fine finish finished finishing first forget forgot get give go goes going good got \
    great guess happen happened hello help hey hi hmm hold huh idea keep kind know last later leave left less let \
    lgtm little ll long looking lot lunch many maybe mean meant mind minute moment morning most much myself never \
    nevermind new next nice night nope nothing off oh ok okay once one option other others out over perfect plan \
    please probably proceed question quick quite re ready really rest right said same say saying second see short \
    shorter show simply skip something soon sorry sound sounds start step stop stuff suggest suggestion summarise \
    summarize sure take tell thank thing thinking third those thought thx time today told tomorrow too trying two ty \
    understand until up ve wait waiting well went while whole worked wow yeah yep yes yesterday yet yup";
/// These name the chores around any change.
const CHORES: &str = "amend branch build check commit committed create diff failed failing main master merge message \
    open output pass passed passing paste pull push pushed rebase redo remote request rerun retry revert review run \
    running ship squash test try undo write";
/// These can be the subject of a request, but every project has them.
const PROGRAMMING: &str = "call code data error file function list method name number return set time user value";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Common {
    Stock,
    Chat,
    Programming,
}

static STOCK_STEMS: LazyLock<Vec<Word>> = LazyLock::new(|| {
    let mut stems = Vec::new();
    words::each_word(STOCK, |word| stems.push(word));
    stems
});

static SPELLINGS: LazyLock<FxHashMap<&str, Common>> = LazyLock::new(|| {
    let lists = [(PROGRAMMING, Common::Programming), (CHORES, Common::Chat), (CHAT, Common::Chat)];
    lists.into_iter().flat_map(|(list, kind)| list.split_whitespace().map(move |word| (word, kind))).collect()
});

pub(crate) fn is_stock(word: Word) -> bool {
    STOCK_STEMS.contains(&word)
}

/// This goes by the spelling and not the stem, since `ship it` is chat and `shipping` is a subject.
pub(crate) fn kind_of(identifier: &str) -> Option<Common> {
    let word = identifier.to_lowercase();
    SPELLINGS.get(&*word).or_else(|| SPELLINGS.get(word.strip_suffix('s')?)).copied()
}
