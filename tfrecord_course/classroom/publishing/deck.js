// Below this share of its size, type cannot be read from the back of a room, so a slide scrolls.
const SMALLEST = 0.8;

function fit() {
  const slide = Reveal.getCurrentSlide();
  for (const shrink of [1, 0.95, 0.9, 0.85, SMALLEST]) {
    slide.style.setProperty("--shrink", shrink);
    if (slide.scrollHeight <= slide.clientHeight) break;
  }
  signpost();
}

/** How far the cells that have been revealed reach below the slide's edge, in pixels. */
function unseen() {
  const slide = Reveal.getCurrentSlide();
  const edge = slide.getBoundingClientRect().bottom;
  const waiting = slide.querySelector(".fragment:not(.visible)");
  if (waiting) return waiting.getBoundingClientRect().top - edge;
  return slide.lastElementChild.getBoundingClientRect().bottom - edge;
}

function signpost() {
  const earlier = Reveal.getSlides().slice(0, Reveal.getIndices().h + 1);
  const heading = earlier.flatMap((slide) => [...slide.querySelectorAll("h1, h2, h3, h4")]).at(-1);
  document.getElementById("heading").textContent = heading?.textContent ?? "";
  document.getElementById("more").hidden = unseen() < 2;
}

/** Scroll to what is still unseen, and only then go on, so that a clicker skips nothing. */
function forward(event) {
  const slide = Reveal.getCurrentSlide();
  if (event.shiftKey) return Reveal.prev();
  if (unseen() < 2) {
    Reveal.next();
    if (slide !== Reveal.getCurrentSlide()) return;
  }
  slide.scrollBy(0, Math.max(0, Math.min(Math.ceil(unseen()), 0.7 * slide.clientHeight)));
}

const [SPACE, PAGE_DOWN, RIGHT, DOWN] = [32, 34, 39, 40];
Reveal.initialize({
  keyboard: { [SPACE]: forward, [PAGE_DOWN]: forward, [RIGHT]: forward, [DOWN]: forward },
  navigationMode: "linear",
  disableLayout: true,
  center: false,
  controls: false,
  overview: false,
  scrollActivationWidth: null,
  hash: true,
  slideNumber: "c/t",
  transition: "none",
}).then(() => {
  fit();
  Reveal.on("slidechanged", () => {
    Reveal.getCurrentSlide().scrollTop = 0;
    fit();
  });
  Reveal.on("fragmentshown", signpost);
  addEventListener("resize", fit);
  addEventListener("scroll", signpost, true);
  // With the focus left on an answer, the space bar would close it again.
  addEventListener("click", (event) => event.target.closest("summary")?.blur());
  addEventListener("toggle", fit, true);
});
