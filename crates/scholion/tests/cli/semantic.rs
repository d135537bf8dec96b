//! Search by meaning, against a stand-in for an endpoint and against the real model.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use crate::hooks::agent;
use crate::world::*;

/// Words in one group mean the same to the stand-in.
const TOPICS: [&[&str]; 3] = [&["postage", "freight"], &["pennies", "fractions"], &["login", "credentials"]];

/// Takes at most 32 texts of at most 400 characters, and refuses more as Text Embeddings Inference does.
#[derive(Clone, Default)]
struct Embedder {
    url: String,
    /// Each request's texts.
    asked: Arc<Mutex<Vec<Vec<String>>>>,
}

impl Embedder {
    fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let embedder = Self { url: format!("http://{}", listener.local_addr().unwrap()), ..Self::default() };
        let serving = embedder.clone();
        std::thread::spawn(move || listener.incoming().for_each(|stream| serving.answer(stream.unwrap())));
        embedder
    }

    fn answer(&self, mut stream: TcpStream) {
        let mut reader = BufReader::new(&stream);
        let head: Vec<String> =
            reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
        let length = head.iter().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok()).unwrap();
        let request: Value = serde_json::from_reader(reader.take(length)).unwrap();
        let texts: Vec<String> = request["input"].as_array().unwrap().iter().map(text).collect();
        let vector = |text: &String| {
            let mut values = vec![0; 64];
            let topic = TOPICS.iter().position(|words| words.iter().any(|word| text.to_lowercase().contains(word)));
            values[topic.unwrap_or(3 + text.len() % 61)] = 1;
            json!({ "embedding": values })
        };
        let status = match head.iter().any(|line| line == "authorization: Bearer key") {
            false => 401,
            true if texts.len() > 32 || texts.iter().any(|text| text.len() > 400) => 413,
            true => 200,
        };
        let body = json!({ "data": texts.iter().map(vector).collect::<Vec<_>>() });
        self.asked.lock().unwrap().push(texts);
        let _ = write!(stream, "HTTP/1.1 {status} X\r\nconnection: close\r\n\r\n{body}");
    }

    fn take_texts(&self) -> Vec<String> {
        std::mem::take(&mut *self.asked.lock().unwrap()).concat()
    }

    fn used_in(&self, shell: &Shell) -> Shell {
        shell.env("AV_EMBED_URL", &self.url).env("AV_EMBED_API_KEY", "key")
    }
}

fn found(shell: &Shell, words: &str) -> Vec<String> {
    column(&shell.json(&format!("search '{words}'"))["records"], "summary")
}

#[test]
fn a_record_is_found_by_other_words_as_soon_as_it_is_written() {
    let (plain, embedder) = (shop(), Embedder::start());
    let shop = embedder.used_in(&plain);
    let filler: String =
        (0..70).map(|at| json!({"kind": "note", "summary": format!("Filler {at}")}).to_string() + "\n").collect();
    let long = json!({"kind": "note", "summary": "Login is slow", "body": "Very slow. ".repeat(5000)});
    shop.pipe("record --input -", format!("{filler}{long}")).ok();
    assert!(embedder.asked.lock().unwrap().iter().all(|batch| batch.len() <= 32));
    let (old, id) =
        (shop.record("note", "", "Pennies are lost"), shop.record("attempt", "", "Postage cannot be waived"));
    assert_eq!(
        [found(&shop, "freight"), found(&shop, "credentials")],
        [["Postage cannot be waived"], ["Login is slow"]]
    );
    let pack = shop.json("context --goal 'Make freight free'");
    assert_eq!((items(&pack, "records", "id"), &pack["degraded"]), (vec![id], &Value::Null));
    assert!(
        found(&plain, "freight").is_empty() && items(&plain.json("context --goal freight"), "records", "id").is_empty()
    );

    // Each text is embedded once for each model.
    embedder.take_texts();
    shop.record("decision", "", "Postage cannot be waived");
    assert_eq!((found(&shop, "freight").len(), embedder.take_texts()), (2, vec!["freight".to_owned()]));
    found(&shop.env("AV_EMBED_MODEL", "another"), "freight");
    assert!(embedder.take_texts().len() > 70);
    shop.av(&format!("purge {old}"));
    assert_eq!((found(&shop, "freight").len(), found(&shop, "fractions").len()), (2, 0));
}

#[test]
fn without_its_embedder_a_pack_still_comes_and_says_so() {
    let (plain, embedder) = (shop(), Embedder::start());
    let id = plain.record("attempt", "shop/fees.py", "Postage cannot be waived");
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let shop = embedder.used_in(&plain);
    for broken in [
        shop.env("AV_EMBED_API_KEY", "wrong"),
        shop.env("AV_EMBED_URL", &silent.local_addr().unwrap().to_string()),
        shop.env("AV_EMBED_URL", "http://not a url"),
    ] {
        let pack = broken.json("context --goal 'Waive postage' --budget 100");
        assert_has(&text(&pack["text"]), " · degraded: semantic");
        assert!(tokens(&text(&pack["text"])) <= 100);
        assert_eq!((items(&pack, "records", "id"), &pack["degraded"]), (vec![id.clone()], &json!(["semantic"])));
    }
    let refused = shop.env("AV_EMBED_API_KEY", "wrong");
    assert_eq!(found(&refused, "postage").len(), 1);
    assert_has(&refused.run("doctor").stdout, "401");

    embedder.take_texts();
    assert_has(&agent(&shop, "claude", "s").after("Read", &shop, "shop/fees.py"), "Postage");
    assert!(embedder.take_texts().is_empty());
}

#[test]
fn a_folder_that_holds_no_model_changes_nothing() {
    let shop = shop();
    assert_has(&shop.refused("semantic enable shop", 2, "bad_input"), "config.json");
    ["config.json", "tokenizer.json", "model.safetensors"].iter().for_each(|name| _ = shop.write(name, "{}"));
    shop.refused("semantic enable .", 2, "bad_input");
    assert_eq!(shop.json("semantic status")["enabled"], false);
}

#[test]
#[ignore = "needs the model: run scripts/test-full"]
fn the_model_is_downloaded_and_agrees_with_sentence_transformers() {
    let model = std::env::var("EMBEDDING_MODEL").expect("run this through scripts/test-full");
    let hub = TcpListener::bind("127.0.0.1:0").unwrap();
    let shop = shop().env("HF_ENDPOINT", &format!("http://{}", hub.local_addr().unwrap()));
    std::thread::spawn(move || {
        let (mut is_cut, mut is_changed) = (true, true);
        for mut stream in hub.incoming().flatten() {
            let head: Vec<String> =
                BufReader::new(&stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
            let path =
                head[0].split(' ').nth(1).unwrap().strip_prefix("/sentence-transformers/all-MiniLM-L6-v2/resolve/");
            let name = path.unwrap().split_once('/').unwrap().1;
            let mut file = std::fs::read(format!("{model}/{name}")).unwrap();
            if name == "tokenizer.json" && std::mem::take(&mut is_changed) {
                file.push(b' ');
            }
            let sent = if name.ends_with("safetensors") && std::mem::take(&mut is_cut) { 1000 } else { file.len() };
            write!(stream, "HTTP/1.1 200 OK\r\nconnection: close\r\ncontent-length: {}\r\n\r\n", file.len()).unwrap();
            stream.write_all(&file[..sent]).unwrap();
        }
    });
    let wanted = "Delivery is free of charge above fifty euros";
    for summary in [wanted, "The lexer chokes on nested comments"] {
        shop.record("note", "", summary);
    }
    assert_has(&shop.refused("semantic enable", 1, "embed_failed"), "checksum");
    assert_eq!(shop.json("semantic enable")["embedded"], 2);
    assert_eq!(found(&shop, "waive shipping fees"), [wanted]);

    for line in include_str!("../fixtures/reference-vectors.jsonl").lines() {
        let reference: Value = serde_json::from_str(line).unwrap();
        let ours = shop.json(&format!("semantic embed '{}'", text(&reference["text"])));
        let [ours, theirs] =
            [&ours, &reference].map(|line| line["vector"].as_array().unwrap().iter().map(|x| x.as_f64().unwrap()));
        let cosine: f64 = ours.zip(theirs).map(|(a, b)| a * b).sum();
        assert!(cosine > 0.999, "{cosine} for {}", reference["text"]);
    }
    std::fs::remove_dir_all(shop.home.join("av/models")).unwrap();
    assert_has(&shop.av("context --goal 'waive shipping fees'"), "degraded: semantic");
    shop.av("semantic disable");
    assert_lacks(&shop.av("context --goal 'waive shipping fees'"), "degraded");
}
