// Strings only ever become text nodes, so no user's text is read as markup.
function h(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  for (const child of children.flat(Infinity)) if (child) element.append(child);
  return element;
}

const $ = (id) => document.getElementById(id);
const span = (className, ...children) => h("span", { className }, children);
const pairs = (rows) => h("dl", {}, rows.map(([name, value]) => [h("dt", {}, name), h("dd", {}, value)]));
// A user's label may be "constructor".
const own = (object, key) => (object && Object.hasOwn(object, key) ? object[key] : undefined);
const say = (template, ...numbers) => template.replace(/\{(\d)\}/g, (_, i) => numbers[i].toLocaleString("en"));
const SIGNS = { wrong: "✗", failed: "!", pending: "…", right: "✓" };
