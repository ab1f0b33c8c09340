// The page's address, and the requests that it makes.
export const query = new URLSearchParams(location.search);

const filled = (parameters) => Object.entries(parameters).filter(([, value]) => value || value === 0);

// The chosen set of vectors goes along to every view.
export const address = (parameters) => `?${new URLSearchParams(filled({ ...parameters, vectors: query.get("vectors") }))}`;

export function remember(parameters) {
  for (const [name, value] of Object.entries(parameters)) value ? query.set(name, value) : query.delete(name);
  history.replaceState(history.state, "", Object.assign(new URL(location), { search: query }));
}

export const chosenSet = () => ({ vectors: query.get("vectors") || undefined });

export const get = (path, parameters = {}) =>
  request(`api/${path}?${new URLSearchParams(Array.isArray(parameters) ? parameters : filled(parameters))}`);

export const post = (path, body) =>
  request(`api/${path}`, { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) });

let waiting = 0, isWatching = false;

async function request(url, options) {
  waiting += 1;
  watchForLock();
  try {
    const response = await fetch(url, options).catch(() => { throw new Error("The server does not answer."); });
    const body = await response.json().catch(() => ({}));
    if (response.ok) return body;
    const message = typeof body.detail === "string" ? body.detail : "The request could not be answered.";
    throw Object.assign(new Error(message), { suggestions: body.suggestions });
  } finally {
    waiting -= 1;
  }
}

// A request waits for as long as a writer holds the store, so say that this is why.
async function watchForLock() {
  if (isWatching) return;
  isWatching = true;
  const note = document.querySelector("#locked");
  do {
    await new Promise((resolve) => setTimeout(resolve, 700));
    note.hidden = !waiting || (await fetch("api/locked").then((answer) => answer.json()).catch(() => false)) !== true;
  } while (waiting);
  note.hidden = true;
  isWatching = false;
}
