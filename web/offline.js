// Registers the service worker, and offers a reload when a new release is installed.

import { getElement } from "./dom.js";

const ACTIVATION_TIMEOUT_MS = 3000;
let isRegistrationStarted = false;

export async function registerServiceWorker() {
  if (isRegistrationStarted || !navigator.serviceWorker) return;
  isRegistrationStarted = true;
  // Registration is rejected in some private windows. The app then works online only.
  const registration = await navigator.serviceWorker.register("sw.js").catch(() => undefined);
  if (!registration) return;
  navigator.serviceWorker.ready.then(() => {
    getElement("offline-ready").hidden = false;
  });

  const showUpdateNotice = () => {
    if (registration.waiting && registration.active) getElement("update").hidden = false;
  };
  const watchInstallation = () => registration.installing?.addEventListener("statechange", showUpdateNotice);
  registration.addEventListener("updatefound", watchInstallation);
  watchInstallation();
  showUpdateNotice();

  getElement("update-now").addEventListener("click", () => {
    if (!registration.waiting) return location.reload();
    navigator.serviceWorker.addEventListener("controllerchange", () => location.reload());
    registration.waiting.postMessage("take over");
    // The browser delays activation while another tab is loading. A reload gets a consistent release in either case.
    setTimeout(() => location.reload(), ACTIVATION_TIMEOUT_MS);
  });
}
