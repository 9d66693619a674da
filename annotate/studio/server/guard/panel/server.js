// Requests to the server.
const PATIENCE_MS = 30_000;

export const setup = JSON.parse(document.getElementById("setup").textContent);

/** A request that the server understood and refused. Sending it again would not help. */
export class Refusal extends Error {
  /** Whether the task is no longer this annotator's. */
  taskIsGone = false;
}

/** Send a request and return its JSON. `missing` is what to return for something that is gone. */
export async function request(method, path, body, missing) {
  const response = await fetch(setup.root + path, {
    method,
    headers: { "Content-Type": "application/json" },
    body: body && JSON.stringify(body),
    signal: AbortSignal.timeout(PATIENCE_MS),
  });
  if (response.ok) return response.status === 204 ? null : response.json();
  if (response.status === 404 && missing !== undefined) return missing;
  const { detail } = await response.json();
  if (response.status >= 500 || !detail) throw new Error(`The server answered ${response.status}.`);
  throw Object.assign(new Refusal(detail), {
    taskIsGone: response.headers.get("Tomkit-Refusal") === "move-on",
  });
}
