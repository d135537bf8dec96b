use crate::world::*;

#[test]
fn log_show_and_diff_read_any_revision_with_no_workspace() {
    let shop = shop().agent("pat");
    let task = shop.agent("claude").start("Job");
    task.edit("shop/fees.py", "return FLAT", "return 0").write("logo.png", b"\0x");
    assert_has(&shop.av("show task:job:shop/fees.py"), "return 0");
    std::fs::remove_dir_all(&task.dir).unwrap();
    let first = shop.git("rev-parse --short HEAD");
    shop.write("README.md", "# Store\n").commit("Rename").write("README.md", "uncommitted");

    assert_eq!(shop.av("show trunk:README.md"), "# Store\n");
    assert_eq!(shop.av(&format!("show {first}:./README.md")), "# Shop\n");
    assert_eq!(shop.av("show task:job:"), "README.md\nlogo.png\nshop/\n");
    assert_eq!(shop.av("show task:job:logo.png"), "\0x");
    assert_eq!(column(&shop.json("log")["commits"], "subject"), ["Rename", "Start"]);
    assert_eq!(column(&shop.json("log -- shop")["commits"], "subject"), ["Start"]);
    assert_eq!(
        column(&shop.json("log task:job")["commits"], "subject"),
        ["Job (checkpoint 2: edits)", "Job (checkpoint 1: start)", "Start"]
    );
    assert_eq!(shop.av("log task:job -- ."), shop.av("log task:job"));
    assert_eq!(shop.av("diff task:job --stat -- shop"), "- shop/fees.py: shipping (+1 -1)\n");
    assert_has(&shop.av("diff trunk"), "+# Store");
    assert_has(&shop.av(&format!("diff {first}")), "+FLAT = 5");
    assert_eq!(column(&shop.json("diff trunk task:job")["files"], "path"), ["shop/fees.py", "README.md", "logo.png"]);
    assert_has(&shop.av("diff"), "+uncommitted");
    for missing in
        ["show trunk:nothing", "show trunk:../x", "show nothing:README.md", "log task:nothing", "diff nothing"]
    {
        shop.refused(missing, 4, "not_found");
    }
    shop.refused("show README.md", 2, "bad_input");
    assert!(!task.dir.exists());
}
