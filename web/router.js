// Back and Forward navigation. A history entry stores only a key into an in-memory map, so no document is written to
// the URL or to the browser's session storage on disk.

import { LIVE_PAGE_PREFIX, receiveLivePage } from "./live-page.js";

/** @import { InputState, Route } from "./types" */

// Approximately the browsers' own limit on history entries.
const MAX_ROUTES = 50;

/** @type {Map<number, Route>} */
const routesByKey = new Map();
/** @type {(route: Route) => unknown} */
let onRouteChange;
/** @type {Route} */
export let currentRoute = {};

/** @param {InputState["input"]} input */
export const createRoute = (input) => ({ inputState: { input, settingsByRow: new Map() } });

/**
 * Store `route`, evict the oldest ones beyond MAX_ROUTES, and return the key for `history.state`.
 * @param {Route} route
 */
function storeRoute(route) {
  const key = Math.random();
  routesByKey.set(key, route);
  for (const oldKey of [...routesByKey.keys()].slice(0, -MAX_ROUTES)) routesByKey.delete(oldKey);
  return key;
}

/** @param {Route} route */
function activateRoute(route) {
  if (route === currentRoute) return;
  currentRoute.scrollY = scrollY;
  currentRoute = route;
  onRouteChange(route);
}

/** @param {Route} route */
export function navigate(route) {
  // The fragment is removed, because a share link does not describe the new screen.
  history.pushState(storeRoute(route), "", location.pathname + location.search);
  activateRoute(route);
}

/** Activate the current history entry. An unknown entry is a link, a plain anchor, or predates a reload. */
function syncWithHistory() {
  let route = routesByKey.get(history.state);
  if (!route) {
    const fragment = location.hash;
    const isLivePage = fragment.startsWith(LIVE_PAGE_PREFIX);
    if (isLivePage) route = createRoute(receiveLivePage(fragment));
    else if (/^#v\d/.test(fragment)) route = createRoute({ source: { kind: "link", fragment } });
    else route = fragment || !currentRoute.inputState ? currentRoute : {};
    history.replaceState(storeRoute(route), "", isLivePage ? location.pathname + location.search : undefined);
  }
  activateRoute(route);
}

/** @param {(route: Route) => unknown} handler Called whenever the current route changes. */
export function startRouter(handler) {
  onRouteChange = handler;
  // Screens render asynchronously, after the browser would have restored the scroll position.
  history.scrollRestoration = "manual";
  addEventListener("popstate", syncWithHistory);
  syncWithHistory();
}
