// The subset of the worker global scopes that the app uses. TypeScript cannot load "webworker" together with "dom".

declare const FILES_BY_CACHE: Record<string, Record<string, string>>;

declare class FileReaderSync {
  readAsArrayBuffer(blob: Blob): ArrayBuffer;
}

interface ServiceWorkerEvent {
  data: unknown;
  request: Request;
  waitUntil(promise: Promise<unknown>): void;
  respondWith(response: Promise<Response>): void;
}

interface ServiceWorkerGlobalScope {
  registration: ServiceWorkerRegistration;
  clients: { claim(): Promise<void> };
  skipWaiting(): Promise<void>;
  addEventListener(type: string, listener: (event: ServiceWorkerEvent) => void): void;
}

interface Window {
  /** Set by early.js, consumed by worker-client.js. */
  prestartedWorker?: { worker: Worker; bufferedEvents: Event[] };
  /** Set by early.js, consumed by input.js. */
  pendingDroppedFiles?: File[];
}
