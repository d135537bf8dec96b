//! What can be anchored on, and which edits change its fingerprint.

use proptest::prelude::*;

use crate::{Lookup, Outline, without_context};

#[track_caller]
fn fingerprint(path: &str, source: &str, typed: &str) -> String {
    let outline = Outline::for_anchors(path, source);
    let names: Vec<&str> = outline.all().map(|symbol| &*symbol.name).collect();
    let Lookup::Found(name) = outline.find(typed) else { panic!("{typed} is not one of {names:?} in {path}") };
    outline.excerpt(source, Some(&name)).unwrap().fingerprint
}

/// Each source has 111 in what gives the symbol its meaning, and 222 outside that.
#[track_caller]
fn check(forms: &[(&str, &str, &str)]) {
    let mut wrong = Vec::new();
    for (path, typed, source) in forms {
        let is_same = |edited: String| fingerprint(path, &edited, typed) == fingerprint(path, source, typed);
        if is_same(source.replace("111", "333")) || !is_same(source.replace("222", "333")) {
            wrong.push(format!("{path} {typed} {source}"));
        }
    }
    assert_eq!(wrong, [""; 0]);
}

#[test]
fn constants_members_and_properties() {
    check(&[
        ("a.py", "Plan.LIMIT", "class Plan:\n    LIMIT = 111\n    OTHER = 222\n"),
        ("a.py", "high", "if FAST:\n    low, high = 0, 111\nOTHER = 222\n"),
        ("a.py", "Cart.size", "class Cart:\n    def __init__(self):\n        self.size = 111\n        self.n = 222\n"),
        ("a.py", "outer.inner", "def outer():\n    def inner(): return 111\n    return 222\n"),
        ("a.rs", "Cart.lines", "struct Cart {\n    lines: [u8; 111],\n    other: [u8; 222],\n}\n"),
        ("a.rs", "Plan::Gold", "enum Plan { Gold = 111, Iron = 222 }\n"),
        ("a.go", "Cart.b", "package a\ntype Cart struct {\n\ta, b [111]int\n\tc [222]int\n}\n"),
        ("a.c", "LIMIT", "static const int LIMIT = 111;\nstatic const int OTHER = 222;\n"),
        ("a.c", "GOLD", "enum plan { GOLD = 111, IRON = 222 };\n"),
        ("A.java", "A.LIMIT", "class A {\n  static final int LIMIT = 111;\n  int other = 222;\n}\n"),
        (
            "A.java",
            "A.GOLD.rate",
            "enum A {\n  GOLD { int rate() { return 111; } },\n  IRON { int rate() { return 222; } };\n}",
        ),
        ("A.cs", "A.Limit", "class A {\n  const int Limit = 111;\n  const int Other = 222;\n}\n"),
        ("a.swift", "Plan.gold", "enum Plan: Int {\n  case gold = 111\n  case iron = 222\n}\n"),
        ("a.swift", "limit", "let limit = 111\nlet other = 222\n"),
        ("a.php", "Cart::$size", "<?php\nclass Cart {\n  public $size = 111;\n  const OTHER = 222;\n}\n"),
        ("a.php", "LIMIT", "<?php\ndefine('LIMIT', 111);\nconst OTHER = 222;\n"),
        ("a.rb", "Cart#size=", "class Cart\n  attr_accessor :size, :n111\n  attr_reader :n222\nend\n"),
        ("a.kt", "Cart.due", "class Cart {\n    val due: Int\n        get() = 111\n\n    fun other() = 222\n}\n"),
        ("a.kt", "Cart.due", "fun Cart.due() = 111\n\nfun Order.due() = 222\n"),
        ("a.kt", "Cart.due", "class Cart { fun due() = 111 }\nclass Order { fun other() = 222 }\n"),
        ("a.sh", "LIMIT", "readonly LIMIT=111\nOTHER=222\n"),
    ]);
}

#[test]
fn functions_as_scripts_declare_them_and_classes_behind_macros() {
    check(&[
        ("a.js", "pay", "module.exports.pay = withRetry(async () => 111);\nconst other = 222;\n"),
        ("a.js", "pay", "module.exports = {\n  pay: async () => 111,\n  other: () => 222,\n};\n"),
        (
            "a.ts",
            "api.users.list",
            "const api = {\n  users: { list() { return 111 } },\n  carts: { list() { return 222 } },\n};",
        ),
        ("a.tsx", "Row", "export default memo(function Row() {\n  return <b>111</b>;\n});\nconst other = 222;\n"),
        ("a.ts", "Cart.save", "class Cart {\n  save = debounce(() => 111);\n  other = 222;\n}\n"),
        ("a.ts", "Cart#pay", "class Cart {\n  #pay() { return 111 }\n  other = 222;\n}\n"),
        ("a.ts", "Item.size", "interface Item {\n  size: 111\n  other(): 222\n}\n"),
        ("a.ts", "useCart.add", "function useCart() {\n  const add = () => 111\n  return 222\n}\n"),
        (
            "a.h",
            "Cart::due",
            "class SHOP_API Cart final : public Base {\n  Q_OBJECT\n  int due() { return 111; }\n  int n = 222;\n};\n",
        ),
        ("a.cc", "Cart.Sums", "TEST(Cart, Sums) { f(111); }\nTEST(Cart, Taxes) { f(222); }\n"),
        ("a.c", "sums", "TEST_IMPL(sums) { f(111); }\nTEST_IMPL(taxes) { f(222); }\n"),
        ("a.cc", "Cart::operator ==", "bool Cart::operator==(A a) { 111; }\nbool Cart::operator<(A a) { 222; }\n"),
        ("a.h", "due", "SHOP_API int due(int n = 111) SHOP_NOEXCEPT;\nSHOP_API int other(int n = 222);\n"),
    ]);
}

#[test]
fn code_in_other_files() {
    let notebook = r#"{"cells": [{"cell_type": "markdown", "source": "222"},
        {"cell_type": "code", "source": ["%time 222\n", "def pay():\n", "    return 111"], "outputs": ["222"]}]}"#;
    check(&[
        (
            "A.vue",
            "pay",
            "<template>é 222</template>\n<script lang=\"ts\" generic=\"T extends A<B>\">\nfunction pay(): T { 111 }\n</script>",
        ),
        ("A.svelte", "pay", "<script>\nconst pay = () => 111\n</script>\n<b>222</b>\n"),
        ("bin/settle", "pay", "#!/usr/bin/env python3\ndef pay():\n    return 111\nother = 222\n"),
        ("a.ipynb", "pay", notebook),
        (
            "a.sql",
            "Orders",
            "CREATE TABLE IF NOT EXISTS shop.\"orders\" (a text); -- 222;\nALTER TABLE shop.orders ADD b char(111);",
        ),
        ("a.sql", "orders.code", "create table orders (\n  code numeric(1, 111),\n  name char(222)\n);\n"),
        ("a.sql", "pay", "create function pay() returns int as $$ select ';'; select 111 $$;\nselect 222;\n"),
        ("a.sql", "log", "create trigger log after insert on t begin select 1; select 111; end;\nselect 222;\n"),
        ("a.yaml", "database.pool", "database:\n  pool: 111 # 222\ncache:\n  pool: 222\n"),
        ("a.toml", "tool.ruff", "[tool.ruff.lint]\na = 111\n\n[tool.mypy]\na = 222\n"),
        ("a.json", "scripts.test:unit", r#"{"scripts": {"test:unit": "111", "build": "222"}}"#),
    ]);
    let outline = Outline::for_anchors("a.ipynb", notebook);
    assert_eq!(outline.named("pay").map(|symbol| symbol.line).collect::<Vec<_>>(), [2]);
}

#[test]
fn what_encloses_or_qualifies_a_symbol_is_part_of_it() {
    check(&[
        ("a.rs", "fee", "#[cfg(v111)]\n\n// 222\nfn fee() {}\n"),
        ("a.rs", "Cart.fee", "#[cfg(v111)]\n#[allow(v222)]\nimpl Cart {\n    fn fee() {}\n    fn v222() {}\n}\n"),
        ("a.rs", "fee", "cfg_111! {\n    fn fee() {}\n}\nuse v222;\n"),
        ("a.py", "Cart.fee", "class Cart(Base111):\n    def fee(self): pass\n    other = 222\n"),
        ("a.py", "fee", "if v > 111:\n    x = 222\nelse:\n    def fee(): pass\n"),
        ("a.go", "page", "package a\n\n// 222\n//go:embed 111.html\nvar page string\n"),
        ("a.go", "Pay", "//go:build v111\n\npackage a\n\nimport \"222\"\n\nfunc Pay() {}\n"),
        ("a.go", "Paid", "package a\nconst (\n\tOpen222 = iota + 111\n\tPaid\n)\n"),
        ("a.cpp", "pad", "namespace v222 {\ntemplate <int Width = 111>\nint pad(int n) { return n; }\n}\n"),
        ("a.h", "pad", "#ifndef A222\n#define A222\n#if V > 111\nint pad();\n#endif\n#endif\n"),
        ("a.kt", "Cart.due", "class Cart(val v222: Int) : Base111 {\n    fun due() = 1\n}\n"),
        ("a.rb", "QUERY", "QUERY = <<~SQL\n  select 111\nSQL\nOTHER = 222\n"),
    ]);
}

#[test]
fn so_are_the_constants_that_it_uses_and_no_others() {
    check(&[
        ("a.py", "fee", "A = 111\nB = A + 1\nC = 222\ndef fee(n=B): return 'C', other.C, g(C=1)  # C\n"),
        ("a.py", "fee", "rate = 222\ntop = 111\ndef fee(rate): return rate, top\n"),
        ("a.py", "A.fee", "class A:\n    N = 111\n    def fee(self): return self.N\nclass B:\n    N = 222\n"),
        ("a.rs", "fee", "const N: u8 = 111;\nconst M: u8 = 222;\nfn fee() { println!(\"{N} M\") }\n"),
        ("a.c", "fee", "#define A 111\n#define B (A + 1)\n#define C 222\nint fee() { return B; }\n"),
        ("A.java", "fee", "class A {\n  static final int N = 111;\n  int m = 222;\n  int fee() { return N + m; }\n}\n"),
        (
            "a.ts",
            "fee",
            "const limits = { a: 111 }\nconst tax = memo(() => 222)\nfunction fee() { tax(...limits.a) }\n",
        ),
        ("a.sh", "fee", "N=111\nM=222\nfee() { echo \"$N\"; }\n"),
    ]);
}

#[test]
fn white_space_and_order_count_only_where_they_matter() {
    for (path, typed, is_same, a, b) in [
        ("a.jsx", "f", false, "const f = () => <b>add . src</b>", "const f = () => <b>add .src</b>"),
        ("a.jsx", "f", false, "const f = () => <p><b/> <i/></p>", "const f = () => <p><b/><i/></p>"),
        (
            "a.tsx",
            "f",
            true,
            "const f = () => <p>a b <i/> <b/> &amp; c</p>",
            "const f = () => (<p>\n a\n b{\" \"}\n <i/>{\" \"}\n <b/> &amp;\n c\n</p>)",
        ),
        ("a.sh", "f", false, "f() { echo \"$a $b\"; }", "f() { echo \"$a$b\"; }"),
        ("a.sh", "f", false, "f() { echo \"$a \"; }", "f() { echo \"$a\"; }"),
        ("a.sh", "f", true, "f() { echo   \"$a $b\"; }", "f() { echo \"$a $b\"; }"),
        ("a.py", "f", false, "def f(): return f'{a: d}'", "def f(): return f'{a:d}'"),
        ("a.go", "B", false, "package a\nconst (\nA = iota\nB\n)", "package a\nconst (\nA = iota\nC\nB\n)"),
        ("a.c", "B", false, "enum e { A, B };", "enum e { A, C, B };"),
        ("a.c", "B", true, "enum e { A, B };", "enum e { A, B, C };"),
        ("a.rs", "B", true, "enum E { A, B }", "enum E { A, C, B }"),
        ("a.cpp", "f", false, "class A { public: int f(); };", "class A { private: int f(); };"),
        ("a.rb", "f", false, "class A\n  def f; end\nend", "class A\n  private\n  def f; end\nend"),
        ("a.py", "f", true, "class A():\n  def f(s): pass", "class B:\n  def f(s): pass"),
        (
            "a.yaml",
            "a",
            true,
            "a:\n  b: 'x'\n  c: |\n    y\n     z\n",
            "a:\n    b: \"x\"\n    c: |\n        y\n         z\n",
        ),
        ("a.yaml", "a", false, "a: '1'", "a: 1"),
        ("a.sql", "v", true, "create view v as select a,b from t", "CREATE VIEW v AS\n  SELECT a, b\n  FROM t;"),
    ] {
        assert_eq!(fingerprint(path, a, typed) == fingerprint(path, b, typed), is_same, "{a}\n{b}");
    }
}

#[test]
fn each_language_may_spell_a_member_its_own_way() {
    let ruby = "module Shop\n  class Cart\n    def due; end\n  end\nend\n";
    let go = "package shop\nfunc (c *Cart[T]) Due() {}\nfunc (o Order) Due() {}\nfunc Pay() {}\n";
    let java = "class Cart {\n  Cart() {}\n  int due(int n) {}\n  class Line { int due() {} }\n}\n";
    let rust = "impl<T> Due for Cart<T> {\n    fn due() {}\n}\nfn due() {}\n";
    for (path, source, typed, name) in [
        ("a.rb", ruby, "Shop::Cart#due", Some("Cart.due")),
        ("a.go", go, "example.com/shop.(*Cart[...]).Due.func1", Some("Cart.Due")),
        ("a.go", go, "shop.Pay", Some("Pay")),
        ("a.go", go, "Order.Pay", None),
        ("A.java", java, "com.shop.Cart$Line.due(Cart.java:4)", Some("Cart.Line.due")),
        ("A.java", java, "Cart#due(int)", Some("Cart.due")),
        ("A.java", java, "Cart.<init>", Some("Cart.Cart")),
        ("a.rs", rust, "<shop::Cart<T> as Due>::due::{{closure}}", Some("Cart.due")),
        ("a.rs", rust, "shop::Cart::<u8>::due()", Some("Cart.due")),
        ("a.php", "<?php class Cart { function due() {} }", "Shop\\Cart->due()", Some("Cart.due")),
        ("a.py", "def f():\n  def g(): pass\n", "f.<locals>.g", Some("f.g")),
        ("a.md", "# C# and C++ (old)\n", "C# and C++ (old)", Some("C# and C++ (old)")),
        ("a.yaml", "pool: 1\n", "cache.pool", None),
    ] {
        let expected = name.map_or(Lookup::Missing, |name| Lookup::Found(name.to_owned()));
        assert_eq!(Outline::for_anchors(path, source).find(typed), expected, "{typed}");
    }
}

#[test]
fn parameters_name_one_overload() {
    let source =
        "class A {\n  int f() {}\n  int f(int n) {}\n  int f(Map<String, Long> all) {}\n  int f(String s) {}\n}\n";
    let outline = Outline::of("A.java", source);
    let typed = ["f()", "A#f(int)", "f(java.util.Map)", "f(String)", "f(long)", "f"];
    let lines = typed.map(|typed| outline.overload_for("A.f", typed).map(|symbol| symbol.line));
    assert_eq!(lines, [Some(2), Some(3), Some(4), Some(5), None, None]);
}

#[test]
fn a_line_stands_for_the_nearest_code_that_has_a_name() {
    let python = "class A:\n    N = [\n        1]\n    def f(s):\n        def g(): pass\nprint(1)\n";
    for (path, source, expected) in [
        ("a.py", python, &["A", "A.N", "A.N", "A.f", "A.f", ""][..]),
        ("a.yaml", "a:\n  b: 1\n", &["", ""]),
        ("a.sql", "create table a (\n  b int\n);\nselect 1;\n", &["a", "a.b", "a", ""]),
        ("a.cpp", "namespace a {\nusing namespace b;\n}\n", &["a", "", ""]),
    ] {
        let outline = Outline::for_anchors(path, source);
        let name = |line| outline.code_at(line as u32).map_or("", |symbol| &symbol.name);
        assert_eq!((1..=expected.len()).map(name).collect::<Vec<_>>(), expected);
    }
}

/// The values are those that the release with the first version stored.
#[test]
fn the_first_version_of_fingerprints_can_still_be_made() {
    for (path, name, source, stored) in [
        ("a.py", "A.f", "N = 1\nclass A(B):\n    def f(s): return N\n", "18f000d9d0d6fb98c8ca070fc1e0bf69"),
        ("a.rs", "f", "#[cfg(unix)]\n\nfn f() {}\n", "007ad5c5e03520a08596c89c477325bd"),
        ("a.jsx", "f", "const f = () => <b>a b</b>\n", "a660ac8d676e5099c1b03cda44268d7d"),
    ] {
        let old = Outline::as_in_version_1(path, source).excerpt(source, Some(name)).unwrap();
        assert_eq!(without_context(&old.fingerprint), stored);
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 600, rng_seed: prop::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_text_and_any_name_can_be_looked_up(
        extension in prop::sample::select(&["sql", "yaml", "toml", "json", "vue", "h", "kt", "tsx", "sh", "rb", "go"][..]),
        source in "(create table |begin |end |<script>|class |A_API |fun |const |<<~A|é語|a|[-$.,'\\[\\](){}<>:=;\"`]| |\n){0,60}",
        typed in "(a|é| as |[-.:#$(),<>\\[\\]]){0,12}",
    ) {
        let outline = Outline::for_anchors(&format!("a.{extension}"), &source);
        for symbol in outline.all() {
            prop_assert!(1 <= symbol.start && symbol.start <= symbol.line && symbol.line <= symbol.end);
            prop_assert!(outline.excerpt(&source, Some(&symbol.name)).is_some());
            prop_assert!(outline.context_lines(&source, &symbol.name).iter().all(|line| source.contains(line)));
            prop_assert!(outline.overload_for(&symbol.name, &typed).is_none_or(|found| found.name == symbol.name));
        }
        if let Lookup::Found(name) = outline.find(&typed) {
            prop_assert!(outline.named(&name).next().is_some());
        }
    }
}
