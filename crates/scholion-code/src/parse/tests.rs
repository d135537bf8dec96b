use proptest::prelude::*;

use crate::{Lookup, Outline};

#[track_caller]
fn check(path: &str, source: &str, expected: &[&str]) {
    let outline = Outline::of(path, source);
    let found: Vec<String> = outline.symbols.iter().map(|s| format!("{} | {}", s.name, s.signature)).collect();
    assert_eq!(found, expected);
}

fn fingerprint(path: &str, source: &str, name: &str) -> String {
    Outline::of(path, source).excerpt(source, Some(name)).unwrap().fingerprint
}

#[test]
fn rust() {
    let source = "/// Doc\n#[derive(Debug)]\npub struct Cart<T> { a: T }\nimpl<T> Sum for &Cart<T> {\n    pub fn total(\n        &self, // why\n    ) -> u32\n    where T: Eq {\n        fn inner() {}\n    }\n}\ncfg_rt! {\n    pub fn spawn() {}\n}\n#[cfg(test)]\nmod checks {\n    fn sums() {}\n}\n";
    let expected = [
        "Cart | pub struct Cart<T>",
        "Cart.total | pub fn total(&self) -> u32",
        "spawn | pub fn spawn()",
        "sums | fn sums()",
    ];
    check("a.rs", source, &expected);
    let spans: Vec<_> =
        Outline::of("a.rs", source).symbols.iter().map(|s| (s.start, s.line, s.end, s.is_test)).collect();
    assert_eq!(spans, [(1, 3, 3, false), (5, 5, 10, false), (13, 13, 13, false), (17, 17, 17, true)]);
}

#[test]
fn python() {
    let source = "FEE = 5\nclass Cart(Base):\n    size = 1\n    @property\n    def total(self) -> int:\n        # why\n        x = 1\n";
    check("a.py", source, &["FEE | FEE = 5", "Cart | class Cart(Base)", "Cart.total | def total(self) -> int"]);
}

#[test]
fn typescript_and_javascript() {
    let source = "export const fee = (a: number): number => {\n  const b = () => 1\n}\nexport class Cart {\n  total(): number { return 1 }\n  add = (x) => {}\n}\ninterface Item { a: 1 }\n";
    let expected = [
        "fee | export const fee = (a: number): number =>",
        "Cart | export class Cart",
        "Cart.total | total(): number",
        "Cart.add | add = (x) =>",
        "Item | interface Item",
    ];
    check("a.ts", source, &expected);
    check("a.tsx", "function App() { return <a/> }", &["App | function App()"]);
    check("a.jsx", "Cart.prototype.total = function () { <a/> }", &["Cart.total | Cart.prototype.total = function ()"]);
}

#[test]
fn go_and_java() {
    let go = "package a\ntype Cart struct {\n}\nfunc (c *Cart[T]) Total() int { var x int }\n";
    check("a.go", go, &["Cart | type Cart struct", "Cart.Total | func (c *Cart[T]) Total() int"]);
    let java = "class Cart {\n  Cart() {}\n  @Override\n  public int total() { return 1; }\n}\n";
    check("A.java", java, &["Cart | class Cart", "Cart.Cart | Cart()", "Cart.total | public int total()"]);
}

#[test]
fn c_family() {
    let c = "typedef struct cart {\n  int (*each)(void);\n} cart;\nstatic char *name(int a) { return 0; }\n";
    check("a.c", c, &["cart | typedef struct cart {…} cart", "name | static char *name(int a)"]);
    let cpp =
        "namespace s {\nclass Cart {\n  int size() const;\n};\nint &Cart<T>::total() {}\nbool operator<(A a) {}\n}\n";
    let expected = [
        "Cart | class Cart",
        "Cart.size | int size() const",
        "Cart.total | int &Cart<T>::total()",
        "operator< | bool operator<(A a)",
    ];
    check("a.cpp", cpp, &expected);
    let sharp = "namespace S;\nclass Cart {\n  public int Total() { return 1; }\n}\n";
    check("A.cs", sharp, &["Cart | class Cart", "Cart.Total | public int Total()"]);
}

#[test]
fn ruby_php_and_bash() {
    let ruby =
        "module Shop\n  def self.open?\n  end\n  class Cart < Base\n    def total(a)\n      1\n    end\n  end\nend\n";
    let expected =
        ["Shop | module Shop", "Shop.open? | def self.open?", "Cart | class Cart < Base", "Cart.total | def total(a)"];
    check("a.rb", ruby, &expected);
    let php = "<?php\nclass Cart {\n  public function total(): int { return 1; }\n}\n";
    check("a.php", php, &["Cart | class Cart", "Cart.total | public function total(): int"]);
    check("a.sh", "deploy() {\n  echo\n}\n", &["deploy | deploy()"]);
}

#[test]
fn kotlin_and_swift() {
    let kotlin = "class Cart(val a: Int) {\n  fun total(): Int {\n    return 1\n  }\n}\n";
    check("a.kt", kotlin, &["Cart | class Cart(val a: Int)", "Cart.total | fun total(): Int"]);
    let swift = "struct Cart {\n  init() {}\n}\nextension Cart {\n  func total() -> Int { 1 }\n}\n";
    check("a.swift", swift, &["Cart | struct Cart", "Cart.init | init()", "Cart.total | func total() -> Int"]);
}

#[test]
fn markdown() {
    let source = "---\ntitle: a\n---\n# Shop\n```sh\n# not one\n```\nFees v1.2\n----\n";
    check("a.md", source, &["Shop | # Shop", "Fees v1.2 | Fees v1.2"]);
}

#[test]
fn a_syntax_error_leaves_the_other_symbols() {
    let outline = Outline::of("a.py", "def good():\n    pass\n\nx = = )\n\ndef later():\n    pass\n");
    assert_eq!(
        (outline.find("good"), outline.find("later")),
        (Lookup::Found("good".into()), Lookup::Found("later".into()))
    );
}

#[test]
fn names_are_found_with_more_or_less_qualification() {
    let outline = Outline::of("a.py", "class A:\n def f(s): 1\n def g(s): 1\nclass B:\n def f(s): 1\ndef h(): 1\n");
    assert_eq!(outline.find("g"), Lookup::Found("A.g".into()));
    assert_eq!(outline.find("shop.a.h"), Lookup::Found("h".into()));
    assert_eq!(outline.find("f"), Lookup::Ambiguous(vec!["A.f".into(), "B.f".into()]));
    assert_eq!(outline.find("A.h"), Lookup::Missing);
}

#[test]
fn fingerprints_see_through_formatters_and_no_further() {
    for (path, same, a, b) in [
        (
            "a.py",
            true,
            "def f():\n  'Doc.'\n  return g('it\\'s', 'a' 'b', 1.50), 2",
            "def f():\n  return (\n    g(\"it's\", \"ab\", 1.5,),\n    2,\n  )",
        ),
        ("a.py", false, "def f(): return (a + b) * c", "def f(): return a + b * c"),
        ("a.py", false, "def f(): return (a,)", "def f(): return (a)"),
        ("a.py", false, "def f(): return g[a,]", "def f(): return g[a]"),
        ("a.py", false, "def f(): return r'\\n'", "def f(): return '\\n'"),
        ("a.py", false, "def f(): return f'{a}'", "def f(): return '{a}'"),
        ("a.py", false, "def f(): return 1.0", "def f(): return 1"),
        (
            "a.rs",
            true,
            "fn f<T>() where T: A { g(|x| x + 1); match a { A => return, B => b } }",
            "fn f<T>() where T: A, { g(|x| { x + 1 },); match a { A => { return; } B => { b } } }",
        ),
        ("a.rs", false, "fn f() { g(|x| { h(x) }) }", "fn f() { g(|x| { h(x); }) }"),
        ("a.rs", false, "fn f() { [0; 3] }", "fn f() { [0, 3] }"),
        ("a.rs", false, "fn f() { (a,) }", "fn f() { (a) }"),
        (
            "a.ts",
            true,
            "const f = x => { let a: A | B = {'k': 'it\\'s'}\n return a && b || new C }",
            "const f = (x) => { let a:\n | A\n | B = { k: \"it's\", };\n return (a && b) || new C(); };",
        ),
        ("a.ts", false, "function f() { return\n a }", "function f() { return a }"),
        ("a.js", false, "function f() { for (;a;) b() }", "function f() { for (a;;) b() }"),
        ("a.js", false, "function f() { return [a,,] }", "function f() { return [a,] }"),
        ("a.go", true, "func f() { g(a, b) }", "func f() {\n\tg(\n\t\ta,\n\t\tb,\n\t)\n}"),
        ("a.rb", true, "def f\n  g('a')\nend", "def f\n  g(\"a\")\nend"),
        ("a.sh", false, "f() { echo '$a'; }", "f() { echo \"$a\"; }"),
    ] {
        assert_eq!(fingerprint(path, a, "f") == fingerprint(path, b, "f"), same, "{a}\n{b}");
    }
}

#[test]
fn fingerprints_follow_the_code_and_not_its_layout() {
    let of = |source| fingerprint("a.py", source, "A.f");
    let original = of("class A:\n  def f(s):\n    if s:\n      a('x y')\n    b()\n");
    assert_eq!(
        original,
        of(
            "\nclass A:\n    # why\n    def f( s ):\n        if s:  # so\n            a('x y')\n        b()\n    def g(s): 1\n"
        )
    );
    assert_ne!(original, of("class A:\n  def f(s):\n    if s:\n      a('x y')\n      b()\n"));
    assert_ne!(original, of("class A:\n  def f(s):\n    if s:\n      a('x  y')\n    b()\n"));
    assert_ne!(original, of("class A:\n  @cache\n  def f(s):\n    if s:\n      a('x y')\n    b()\n"));
}

#[test]
fn deep_nesting_does_not_overflow_the_stack() {
    let source = format!("fn f() {{\n{}1{}}}", "(\n".repeat(20_000), ")\n".repeat(20_000));
    assert_eq!(Outline::of("a.rs", &source).symbols.len(), 1);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 300, rng_seed: prop::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn symbols_of_any_text_lie_within_it(
        extension in prop::sample::select(&["rs", "py", "ts", "go", "java", "cpp", "cs", "rb", "php", "kt", "swift", "sh", "md"][..]),
        source in "(fn |def |class |func |m! |# |// |é語|a|b|[(){}<>:=;\"`]| |\n){0,60}",
    ) {
        for symbol in Outline::of(&format!("a.{extension}"), &source).symbols {
            prop_assert!(1 <= symbol.start && symbol.start <= symbol.line && symbol.line <= symbol.end);
            prop_assert!(symbol.end as usize <= source.lines().count() + 1);
        }
    }
}
