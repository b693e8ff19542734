/** Requests to the host, with the token that the page was opened with. */

const token = new URLSearchParams(location.search).get('token') ?? '';

/** Sends a POST if `body` is defined, otherwise a GET. On an error status, throws the host's error message. */
export async function sendRequest<T>(route: string, body?: unknown, signal?: AbortSignal): Promise<T> {
  const response = await fetch(route, {
    method: body === undefined ? 'GET' : 'POST',
    headers: { authorization: `Bearer ${token}`, 'content-type': 'application/json' },
    body: JSON.stringify(body),
    signal,
  });
  if (response.ok) return response.json();
  const isJson = response.headers.get('content-type')?.includes('json');
  throw new Error(isJson ? (await response.json()).error.message : await response.text());
}

export function openEventSource(route: string, query: Record<string, string>): EventSource {
  return new EventSource(`${route}?${new URLSearchParams({ ...query, token })}`);
}
