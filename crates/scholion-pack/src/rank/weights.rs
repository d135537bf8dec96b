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
    reason Name = 0.5, "words in its name";
    reason NameCovered = 1.0, "words in its name";
    reason Owner = 0.5, "words in its type's name";
    reason Body = 2.9, "words in its body";
    reason BodyInTitle = 0.3, "words in its body";
    prior Phrases = 1.0, "phrases from the goal";
    prior File = 1.1, "words in its file";
    prior FileInTitle = 1.9, "words in its file";
    reason Path = 1.2, "words in its path";
    reason PathInTitle = 0.5, "words in its path";
    prior SimilarCommits = 1.0, "similar past commits";
    reason Quoted = 0.4, "named in the goal";
    reason QuotedInTitle = 1.1, "named in the goal";
    reason QuotedAsWord = 0.8, "named in the goal";
    reason QuotedOwner = 1.2, "its type is named in the goal";
    reason QuotedPath = 1.5, "its file is named in the goal";
    prior QuotedInFile = 0.5, "its file defines a name in the goal";
    reason Frame = 1.0, "in a quoted stack frame";
    reason UsesQuoted = 0.2, "uses a name in the goal";
    reason UsedByQuoted = 1.2, "used by a name in the goal";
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

    prior Size = 1.8, "size";
    prior Calls = 1.9, "how much it calls";
    prior IsType = -0.3, "a type";
    prior IsValue = -2.0, "a value";
    prior Unwanted = -4.3, "a test, an example, docs or foreign code";

    // Records.
    reason RecordWords = 4.0, "shares words with the goal";
    reason RecordWordsInTitle = 2.0, "shares words with the goal";
    reason RecordSummary = 3.0, "its summary shares words with the goal";
    reason RecordSimilarity = 6.0, "near the goal in meaning";
    reason NearSymbol = 1.5, "anchored on likely code";
    reason NearFile = 0.6, "anchored in a likely file";
    reason OnTouchedCode = 4.0, "anchored on code in focus or edited";
    prior Recent = 0.3, "recent";
}

pub(crate) mod cutoffs {
    /// Code that scores this far below the best is filler.
    pub(crate) const CODE_GAP: f32 = 9.0;
    /// A symbol loses this much times the logarithm of its place within its file, so that one file does not take all.
    pub(crate) const CROWDING: f32 = 0.3;
    /// How many of the best symbols have their text searched for the goal's phrases.
    pub(crate) const READ_FOR_PHRASES: usize = 60;
    /// A file whose best symbol is within this of the best of all will probably be touched.
    pub(crate) const LIKELY_GAP: f32 = 3.0;
    /// A name with more definitions than this says nothing about any one of them.
    pub(crate) const COMMON_DEFINITIONS: usize = 12;
    /// Nor does a name with more users than this.
    pub(crate) const COMMON_USERS: usize = 40;
    /// How many similar commits or records vote for their code.
    pub(crate) const VOTERS: usize = 20;
    /// A record that scores below this share of the best is left out.
    pub(crate) const RECORD_SHARE: f32 = 0.45;
    /// A record is on the goal's topic, whatever its words, if it is this near in meaning: 0 is chance, and 1 the same.
    pub(crate) const SEMANTICALLY_NEAR: f32 = 0.25;
    /// A record whose code is gone keeps this share of its score, and a disputed one too.
    pub(crate) const DOUBTED_SHARE: f32 = 0.6;
}
