//! Every weight and threshold of the ranker.
//!
//! The weights of the goal's evidence are rounded from a fit on real commits and issues; `docs/benchmarks.md` has
//! the method. They are log-odds: one point more makes a symbol about 2.7 times as likely to be the one edited.

macro_rules! signals {
    ($($kind:ident $name:ident = $weight:literal, $label:literal;)+) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub(crate) enum Signal { $($name),+ }

        impl Signal {
            pub(super) fn weight(self) -> f32 {
                match self { $(Self::$name => $weight),+ }
            }

            pub(super) fn label(self) -> &'static str {
                match self { $(Self::$name => $label),+ }
            }

            /// A prior moves a candidate up or down, but is no reason by itself to show it.
            pub(super) fn is_prior(self) -> bool {
                match self { $(Self::$name => stringify!($kind) == "prior"),+ }
            }
        }
    };
}

signals! {
    reason Name = 0.6, "words in its name";
    reason NameCovered = 0.8, "words in its name";
    reason Owner = 0.7, "words in its type's name";
    reason Body = 2.6, "words in its body";
    reason BodyInTitle = 0.5, "words in its body";
    prior Phrases = 0.8, "phrases from the goal";
    prior SpellsQuoted = 0.4, "uses a name in the goal";
    prior UsedByLeaders = 0.6, "used by the likeliest code";
    prior File = 0.3, "words in its file";
    prior FileInTitle = 1.9, "words in its file";
    reason Path = 1.0, "words in its path";
    reason PathInTitle = 0.4, "words in its path";
    prior SimilarCommits = 1.0, "similar past commits";
    reason Quoted = 0.3, "named in the goal";
    reason QuotedInTitle = 1.0, "named in the goal";
    reason QuotedAsWord = 1.1, "named in the goal";
    reason QuotedOwner = 1.2, "its type is named in the goal";
    reason QuotedPath = 1.5, "its file is named in the goal";
    prior QuotedInFile = 0.4, "its file defines a name in the goal";
    reason Frame = 1.4, "in a quoted stack frame";
    reason UsesQuoted = 0.1, "uses a name in the goal";
    reason UsedByQuoted = 1.0, "used by a name in the goal";
    reason Anchored = 0.8, "a similar record is anchored on it";
    prior AnchoredInFile = 0.8, "a similar record is anchored in its file";

    // What the work has touched. No benchmark has this evidence, so these are set by judgement.
    reason Focus = 30.0, "in focus";
    reason FocusFile = 12.0, "its file is in focus";
    reason Edited = 9.0, "edited in this work";
    reason EditedFile = 1.5, "its file is edited in this work";
    reason OwnAnchor = 7.0, "this work has a record on it";
    reason Caller = 5.0, "calls what this work touches";
    reason Callee = 4.0, "called by what this work touches";

    prior Size = 1.1, "size";
    prior Calls = 1.4, "how much it calls";
    prior CodeLines = 1.6, "size";
    prior IsValue = -2.4, "a value";
    prior Unwanted = -4.6, "a test, an example, docs or foreign code";

    // The order of records. Whether one is shown at all is up to `bar`.
    reason RecordWords = 3.5, "shares words with the goal";
    reason RecordWordsInTitle = 0.8, "shares words with the goal";
    reason RecordSummary = 4.5, "its summary shares words with the goal";
    reason RecordSimilarity = 6.0, "near the goal in meaning";
    reason NearFile = 1.0, "anchored in a likely file";
    reason OnLikelyCode = 0.3, "anchored on the likely code";
    reason OnTouchedCode = 4.0, "anchored on code in focus or edited";
}

/// Whether a record bears on a goal. No term depends on how the other records score.
pub(crate) mod bar {
    pub(crate) const WORDS: f32 = 2.6;
    pub(crate) const SUMMARY_SHARE: f32 = 6.7;
    /// This is for the logarithm of how many words they share.
    pub(crate) const SHARED: f32 = 2.0;
    pub(crate) const IN_LIKELY_FILE: f32 = 2.0;
    /// A record's terms must add up to this, and to more for each of the next two.
    pub(crate) const HEIGHT: f32 = 2.8;
    /// This is for the logarithm of the number of records, since more of them match by chance.
    pub(crate) const PER_STORE_SIZE: f32 = 0.65;
    /// This is for the share of the goal's words that the code has never seen, as with a goal from another project.
    pub(crate) const PER_UNKNOWN_SHARE: f32 = 7.0;
    /// A smaller store has the bar of this size.
    pub(crate) const SMALL_STORE: usize = 20;
    /// In a repo with fewer symbols, a word that the code lacks says less.
    pub(crate) const LARGE_REPO: f32 = 2000.0;
    /// Once one record has passed, the goal is known to be about this store, and the rest may fall this much short.
    pub(crate) const SLACK: f32 = 1.5;
    /// A record passes whatever its words if it is this near in meaning, where 0 is chance and 1 the same.
    pub(crate) const SIMILARITY: f32 = 0.25;
    pub(crate) const SIMILARITY_PER_STORE_SIZE: f32 = 0.03;
}

/// The logarithm of the chance that a line is among those to be changed.
pub(crate) mod line {
    pub(crate) const BASE: f32 = -2.4;
    /// This is for the logarithm of the body's length.
    pub(crate) const LENGTH: f32 = -0.53;
    /// These two are for the goal's words in the line, and in a line next to it, as a share of the best line's.
    pub(crate) const WORDS: f32 = 1.1;
    pub(crate) const WORDS_BESIDE: f32 = 0.5;
    pub(crate) const SPELLS_QUOTED: f32 = 0.4;
    pub(crate) const RETURNS: f32 = 0.5;
    pub(crate) const BRANCHES: f32 = 0.2;
    pub(crate) const COMMENT: f32 = -1.4;
    /// This is for the logarithm of the symbol's own chance. A change seldom stays in the likeliest symbol.
    pub(crate) const SYMBOL_CHANCE: f32 = 0.6;
    /// This is for a line such as `}` or `else:`.
    pub(crate) const BARE: f32 = -3.0;
}

pub(crate) mod cutoffs {
    /// Code that scores this far below the best is filler.
    pub(crate) const CODE_GAP: f32 = 7.5;
    /// A symbol loses this much times the logarithm of its place within its file, so that one file does not take all.
    pub(crate) const CROWDING: f32 = 0.4;
    /// How many of the best symbols have their text read.
    pub(crate) const READ_IN_FULL: usize = 60;
    /// A file whose best symbol is within this of the best of all will probably be touched.
    pub(crate) const LIKELY_GAP: f32 = 3.0;
    /// A symbol with this chance of being the one is likely, if the goal also names it or shares enough words with it.
    pub(crate) const LIKELY_CHANCE: f32 = 0.15;
    /// With this chance, any two telling words are enough.
    pub(crate) const SURE_CHANCE: f32 = 0.6;
    /// Otherwise they must be this share of the goal's.
    pub(crate) const LIKELY_SHARE: f32 = 0.3;
    /// A symbol is likely only if the code lacks less than this share of the goal's words.
    pub(crate) const DOUBTFUL_SHARE: f32 = 0.08;
    /// A symbol of more lines shares two words with any goal.
    pub(crate) const SHORT_SYMBOL: u32 = 60;
    /// A goal of which the code lacks this share of the words is about something else.
    pub(crate) const FOREIGN_SHARE: f32 = 0.4;
    /// A name with more definitions than this says nothing about any one of them.
    pub(crate) const COMMON_DEFINITIONS: usize = 12;
    /// Nor does a name with more users than this.
    pub(crate) const COMMON_USERS: usize = 40;
    /// Nor does an anchor with more records than this.
    pub(crate) const COMMON_ANCHOR: usize = 8;
    /// How many similar commits or records vote for their code.
    pub(crate) const VOTERS: usize = 20;
    /// A record gains this much times the logarithm of how many of the goal's pairs of words it holds.
    pub(crate) const RECORD_PHRASES: f32 = 0.8;
    /// A captured record starts this far below a written one with the same words.
    pub(crate) const CAPTURED_HANDICAP: f32 = 0.7;
    /// A record that scores this far below the best is left out, unless it is about another part of the goal.
    pub(crate) const RECORD_GAP: f32 = 2.5;
    /// Such a record has at least this share of its summary in the goal.
    pub(crate) const OTHER_PART_SHARE: f32 = 0.35;
    /// A search by meaning finds the records that are this near.
    pub(crate) const SEMANTICALLY_NEAR: f32 = 0.25;
}
