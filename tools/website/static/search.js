// The search page. Pagefind asks for its index by URL, and is answered from PAGEFIND_FILES.
(async () => {
  const SHOWN = 30;
  const LONGEST = 50; // words: a message says what is wrong at its start
  const input = document.querySelector("form.search input");
  const bytes = (name) => Uint8Array.from(atob(PAGEFIND_FILES[name]), (c) => c.charCodeAt(0));
  const fetchOnline = window.fetch;
  window.fetch = async (url, ...rest) => {
    const name = String(url).match(/^\/pagefind\/([^?]*)/)?.[1];
    return name ? new Response(bytes(name)) : fetchOnline(url, ...rest);
  };
  const code = new Blob([bytes("pagefind.js")], { type: "text/javascript" });
  const pagefind = await import(URL.createObjectURL(code));
  await pagefind.options({ basePath: "/pagefind/", noWorker: true });

  const search = async (text) => (await pagefind.search(text)).results;

  /** A traceback from the name of its last error on. An input field has joined its lines. */
  function ownLine(query) {
    const names = [...query.matchAll(/\b\w*(?:Error|Exception) ?:\s/g)];
    const line = query.slice(names.at(-1)?.index ?? 0);
    // A graph's error has frames and the names of its nodes before its message.
    return line.replace(/File "[^"]*", line \d+, in \S+|\{\{.*?\}\}|"/g, " ");
  }

  /** The page of errors' messages that the query holds, the longest first. "…" is a gap. */
  function messagesIn(query) {
    const squeeze = (text) => text.toLowerCase().replace(/[\s'"`‘’“”{}\\]+/g, "");
    const said = squeeze(ownLine(query));
    const longest = (texts) => texts.sort((a, b) => b.length - a.length)[0] ?? "";
    const isSaid = (wording) => {
      let place = 0;
      return squeeze(wording)
        .split("…")
        .every((piece) => (place = said.indexOf(piece, place)) >= 0);
    };
    return MESSAGES.map((message) => [longest(message.wordings.filter(isSaid)), message])
      .filter(([wording]) => wording)
      .sort(([a], [b]) => b.length - a.length)
      .map(([wording, { meta, cause }]) => ({ meta, cause, match: longest(wording.split("…")) }));
  }

  /** The runs of these words that some section has, the longest first, with those sections.
   * A pasted error has the reader's own names and numbers between the words that we know. */
  async function runsOf(words, isWanted) {
    const runs = [];
    for (let start = 0, end = 2; end <= words.length && isWanted(); ) {
      const text = words.slice(start, end).join(" ");
      const results = await search(`"${text}"`);
      if (results.length) runs[start] = { text, results };
      if (results.length && end < words.length) end++;
      else end = Math.max(end, ++start + 2);
    }
    return runs.filter(Boolean).sort((a, b) => b.text.length - a.text.length);
  }

  /** Sections with the very phrase, then with all of its words, and then with a run of them. */
  async function find(query) {
    // The lessons write `rows.cache()`, so of `tf.data.Dataset.cache` only the method counts.
    const method = query.trim().match(/^[\w.]*(?:dataset|ds)\.(\w+)(?:\(.*\))?$/i)?.[1];
    const words = (method ?? ownLine(query)).match(/\S*[\p{L}\p{N}]\S*/gu)?.slice(0, LONGEST) ?? [];
    const whole = words.join(" ");
    const loose = whole ? await search(whole) : [];
    // Pagefind weighs headings only in a search for words, so phrases borrow that order.
    const scores = new Map(loose.map((result) => [result.id, result.score]));
    const byScore = (a, b) => (scores.get(b.id) ?? 0) - (scores.get(a.id) ?? 0);
    const runs = await runsOf(words, () => query === input.value);
    const exact = runs[0]?.text === whole ? runs[0].results.sort(byScore) : [];
    const found = [...exact, ...loose, ...runs.flatMap((run) => run.results)];
    return [...new Set(found.map((result) => result.id))].map((id) =>
      found.find((result) => result.id === id),
    );
  }

  function entry({ meta, excerpt, cause, match }) {
    const item = document.createElement("li");
    item.innerHTML = "<a></a> <small></small><p></p>";
    const [link, page, text] = item.children;
    if (cause) text.textContent = cause;
    else text.innerHTML = excerpt.replaceAll("</mark> <mark>", " "); // Pagefind has escaped it
    const marks = [...text.querySelectorAll("mark")].map((mark) => mark.textContent);
    match ??= marks.sort((a, b) => b.length - a.length)[0] ?? "";
    link.href = `${meta.file}?${new URLSearchParams({ match })}#${meta.section}`;
    link.textContent = meta.title;
    page.textContent = meta.page === meta.title ? "" : meta.page;
    return item;
  }

  async function show() {
    const query = input.value;
    const results = query.trim() ? await find(query) : [];
    const best = await Promise.all(results.slice(0, SHOWN).map((result) => result.data()));
    if (query !== input.value) return;
    const known = messagesIn(query);
    const place = ({ meta }) => `${meta.file}#${meta.section}`;
    const sections = [...known, ...best.filter((it) => !known.map(place).includes(place(it)))];
    let count = `${sections.length} ${sections.length === 1 ? "section" : "sections"}.`;
    if (results.length > SHOWN) count = `The best ${count}`;
    if (!sections.length) count = "Nothing has all of these words. Try fewer.";
    document.getElementById("found").textContent = query.trim() ? count : "";
    document.getElementById("results").replaceChildren(...sections.map(entry));
    history.replaceState(null, "", `?${new URLSearchParams({ q: query })}`);
  }
  input.value ||= new URLSearchParams(location.search).get("q") ?? "";
  input.addEventListener("input", show);
  input.focus();
  show();
})();
