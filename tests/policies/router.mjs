// A router written from docs/policy-file.md alone. It prints each test vector's hash and routes.
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";

function hash(text) {
  const compact = text.replace(/("(?:[^"\\]|\\.)*")|\s+/g, "$1");
  return createHash("sha256").update(compact.replace(/,"sha256":"\w+"}$/, "}")).digest("hex");
}

const round = (number, places = 12) => Number(number.toFixed(places));

function margin(policy, score) {
  if (policy.exact_ends && (score === 0 || score === 1)) return 0;
  for (let places = 2; places < (policy.decimals ?? 0); places++)
    if (round(score, places) === score) return 0.5 / 10 ** places;
  return 0;
}

// The decision, the defect score and the sureness. NaN passes no threshold.
function signal(policy, answers) {
  const given = Object.keys(policy.questions).map((name) => answers[name]);
  const yesNo = Object.values(policy.questions)[0].type === "noul";
  if (given.includes(undefined)) return [null, NaN, NaN];
  if (policy.scale === "label") {
    const defect = given.includes("yes");
    return yesNo ? [defect ? "defect" : "clean", Number(defect), 1] : [given[0], NaN, 1];
  }
  if (!yesNo && policy.scale === "number") return [given[0].label, NaN, given[0].score];
  if (!yesNo) {
    const [label, chance] = Object.entries(given[0]).sort((a, b) => b[1] - a[1])[0];
    return [label, NaN, round(chance)];
  }
  const top = Math.max(...given);
  if (policy.scale === "number")
    return [top > policy.yes_above ? "defect" : "clean", top, round(Math.abs(top - policy.yes_above))];
  return [top >= 0.5 ? "defect" : "clean", round(top), round(Math.max(top, 1 - top))];
}

function route(policy, answers) {
  const [decision, score, sureness] = signal(policy, answers);
  const may = (label) => !policy.keeps_label || decision === label;
  if (may("defect") && score - margin(policy, score) >= policy.flag) return ["flag", "defect"];
  if (may("clean") && score + margin(policy, score) <= policy.clear) return ["clear", "clean"];
  const trusted = policy.trusted?.includes(decision) ?? true;
  if (trusted && sureness - margin(policy, sureness) >= policy.accept) return ["accept", decision];
  return ["escalate", null];
}

const vectors = JSON.parse(readFileSync(process.argv[2], "utf8"));
const results = vectors.map(({ file, cases }) => [
  hash(file),
  cases.map(({ answers }) => route(JSON.parse(file), answers)),
]);
console.log(JSON.stringify(results));
