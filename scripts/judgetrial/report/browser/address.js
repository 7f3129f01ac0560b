// The address holds the view: its filters, order, page and open case. address.py writes such addresses too.
const currentView = () => withKnownQuestion(new URLSearchParams(location.hash.slice(1)));
const addressOf = (view) => `#${view}`;

// The current view with these changes. Null removes a filter.
function changed(changes) {
  const view = currentView();
  for (const [name, value] of Object.entries(changes)) {
    if (value === null) view.delete(name);
    else view.set(name, value);
  }
  return view;
}

function go(view, { replace = false } = {}) {
  history[replace ? "replaceState" : "pushState"](null, "", addressOf(view));
  follow();
}
