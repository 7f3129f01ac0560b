// Reads what chunks.py wrote: numbered items in compressed chunks.
class ChunkStore {
  static KEPT = 8;

  constructor(name) {
    this.chunks = [...document.querySelectorAll(`script[data-store="${name}"]`)];
    this.firsts = this.chunks.map((chunk) => Number(chunk.dataset.first));
    this.opened = new Map();
  }

  static async open(chunk) {
    const binary = atob(chunk.textContent);
    const bytes = new Uint8Array(binary.length);
    for (let i = 0; i < binary.length; i++) bytes[i] = binary.charCodeAt(i);
    const stream = new Response(bytes).body.pipeThrough(new DecompressionStream("gzip"));
    return (await new Response(stream).text()).split("\0");
  }

  async text(number) {
    const at = this.firsts.findLastIndex((first) => first <= number);
    if (!this.opened.has(at)) {
      if (this.opened.size >= ChunkStore.KEPT) this.opened.delete(this.opened.keys().next().value);
      this.opened.set(at, ChunkStore.open(this.chunks[at]));
    }
    return (await this.opened.get(at))[number - this.firsts[at]];
  }

  async get(number) {
    return JSON.parse(await this.text(number));
  }

  async map(change) {
    const all = [];
    for (const chunk of this.chunks) {
      for (const item of await ChunkStore.open(chunk)) all.push(change(item));
    }
    return all;
  }
}

const [texts, cases, requests, replies] = ["texts", "cases", "requests", "replies"].map((name) => new ChunkStore(name));
const index = await new ChunkStore("index").get(0);
const { words, bits } = index;
const hasTexts = index.textOf.some((number) => number !== null);
const patterns = index.patterns.map((pattern) =>
  pattern.map((number, place) => {
    const [judge, condition, variant, question, label, gold, marks] = index.entries[number];
    return { judge, condition, variant, question, label, gold, marks, place };
  }),
);
// A case's answers.
const entriesOf = (i) => patterns[index.patternOf[i]];
// Where each case's answers start in `index.probabilities`.
const firstPlaces = [0];
for (const i of index.ids.keys()) firstPlaces.push(firstPlaces[i] + entriesOf(i).length);
const probabilityOf = (i, entry) => index.probabilities[firstPlaces[i] + entry.place];
