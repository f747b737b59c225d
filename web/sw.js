// The service worker, which caches one complete release for offline use.
// The build prepends FILES_BY_CACHE: for each cache name, the integrity hash of each path.

const serviceWorker = /** @type {ServiceWorkerGlobalScope} */ (/** @type {unknown} */ (self));
const { scope } = serviceWorker.registration;
// The origin is shared with other projects, and possibly with another deployment of this one.
const CACHE_PREFIX = `encodingmatrix ${scope} `;
const currentCacheNames = Object.keys(FILES_BY_CACHE).map((name) => CACHE_PREFIX + name);

const listCacheNames = async () => (await caches.keys()).filter((name) => name.startsWith(CACHE_PREFIX));

/** Fill each cache atomically. If a deployment changes a file meanwhile, its integrity check aborts the install. */
async function fillCaches() {
  for (const [name, files] of Object.entries(FILES_BY_CACHE)) {
    const cache = await caches.open(CACHE_PREFIX + name);
    if ((await cache.keys()).length > 0) continue;
    // Directory names are versioned, so only a top-level file can be stale in the HTTP cache.
    const requests = Object.entries(files).map(
      ([path, integrity]) => new Request(path, { integrity, cache: path.includes("/") ? "default" : "reload" }),
    );
    await cache.addAll(requests);
  }
}

/** Delete old caches, except the newest of each type: open tabs still lazy-load their libraries from it. */
async function deleteOldCaches() {
  const oldNames = (await listCacheNames()).filter((name) => !currentCacheNames.includes(name));
  /** @type {string[]} */
  const nonEmptyNames = [];
  for (const name of oldNames) if ((await (await caches.open(name)).keys()).length > 0) nonEmptyNames.push(name);
  const retainedNames = ["release", "pyodide"].map((type) =>
    nonEmptyNames.findLast((name) => name.startsWith(CACHE_PREFIX + type)),
  );
  for (const name of oldNames) if (!retainedNames.includes(name)) await caches.delete(name);
}

/** @param {Request} request */
async function fetchCacheFirst(request) {
  const path = new URL(request.url).pathname.slice(new URL(scope).pathname.length) || "index.html";
  // Only a versioned path may be served from an old cache.
  const fallbackCacheNames = path.includes("/") ? await listCacheNames() : [];
  for (const cacheName of [...currentCacheNames, ...fallbackCacheNames]) {
    const response = await caches.match(scope + path, { cacheName });
    if (response) return response;
  }
  return fetch(request);
}

serviceWorker.addEventListener("install", (event) => event.waitUntil(fillCaches()));

serviceWorker.addEventListener("activate", (event) => {
  event.waitUntil(deleteOldCaches().then(() => serviceWorker.clients.claim()));
});

serviceWorker.addEventListener("message", ({ data }) => {
  // The sender is offline.js of the previous release, so this string must not change.
  if (data === "take over") serviceWorker.skipWaiting();
});

serviceWorker.addEventListener("fetch", (event) => {
  const { request } = event;
  if (request.method === "GET" && request.url.startsWith(scope)) event.respondWith(fetchCacheFirst(request));
});
