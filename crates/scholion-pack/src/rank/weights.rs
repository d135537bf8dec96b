//! Every weight and threshold of the ranker.

macro_rules! signals {
    ($($kind:ident $name:ident = $weight:literal, $label:literal;)+) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub enum Signal { $($name),+ }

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
    reason Name = 1.0, "words in its name";
    reason NameInTitle = 1.0, "words in its name";
    reason NameCovered = 0.5, "words in its name";
    reason Owner = 0.5, "words in its type's name";
    reason OwnerInTitle = 0.5, "words in its type's name";
    reason Body = 3.0, "words in its body";
    reason BodyInTitle = 1.0, "words in its body";
    prior File = 1.0, "words in its file";
    prior FileInTitle = 1.0, "words in its file";
    reason Path = 0.5, "words in its path";
    reason PathInTitle = 1.0, "words in its path";
    prior SimilarCommits = 1.0, "similar past commits";
    reason Quoted = 1.0, "named in the goal";
    reason QuotedInTitle = 1.0, "named in the goal";
    reason QuotedAsWord = 0.5, "named in the goal";
    reason QuotedOwner = 0.5, "its type is named in the goal";
    reason QuotedPath = 2.0, "its file is named in the goal";
    prior QuotedInFile = 0.5, "its file defines a name in the goal";
    reason Frame = 2.0, "in a quoted stack frame";
    reason UsesQuoted = 0.5, "uses a name in the goal";
    reason UsedByQuoted = 0.5, "used by a name in the goal";
    reason Anchored = 2.0, "a similar record is anchored on it";
    prior AnchoredInFile = 1.0, "a similar record is anchored in its file";

    // What the work has touched. No benchmark has this evidence, so these are set by judgement.
    reason Focus = 30.0, "in focus";
    reason FocusFile = 12.0, "its file is in focus";
    reason Edited = 9.0, "edited in this work";
    reason EditedFile = 1.5, "its file is edited in this work";
    reason OwnAnchor = 7.0, "this work has a record on it";
    reason Caller = 5.0, "calls what this work touches";
    reason Callee = 4.0, "called by what this work touches";

    prior Calls = 0.5, "";
    prior Crowd = 0.0, "";
    prior LastChanged = 0.0, "";
    prior BestInFile = 0.5, "";
    prior BodyInFile = 0.5, "";
    reason Phrases = 0.5, "phrases from the goal";
    reason UsesLeader = 0.5, "uses a best match";
    reason UsedByLeader = 0.5, "used by a best match";
    prior Size = 3.0, "size";
    prior Churn = 0.0, "often changed";
    prior IsType = -0.5, "a type";
    prior IsValue = -2.0, "a value";
    prior Unwanted = -6.0, "a test, an example, docs or foreign code";

    // Records.
    reason RecordWords = 4.0, "shares words with the goal";
    reason RecordWordsInTitle = 2.0, "shares words with the goal";
    reason RecordSummary = 3.0, "its summary shares words with the goal";
    reason NearSymbol = 1.5, "anchored on likely code";
    reason NearFile = 0.6, "anchored in a likely file";
    reason OnTouchedCode = 4.0, "anchored on code in focus or edited";
    prior Recent = 0.3, "recent";
}

pub mod cutoffs {
    /// Code that scores this far below the best is filler.
    pub const CODE_GAP: f32 = 11.0;
    /// A file whose best symbol is within this of the best of all will probably be touched.
    pub const LIKELY_GAP: f32 = 3.0;
    /// A name with more definitions than this says nothing about any one of them.
    pub const COMMON_DEFINITIONS: usize = 12;
    /// Nor does a name with more users than this.
    pub const COMMON_USERS: usize = 40;
    /// How many similar commits or records vote for their code.
    pub const VOTERS: usize = 20;
    /// A record that scores below this share of the best is left out.
    pub const RECORD_SHARE: f32 = 0.45;
    /// A record whose code is gone keeps this share of its score, and a disputed one too.
    pub const DOUBTED_SHARE: f32 = 0.6;
}
