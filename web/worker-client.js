// The RPC client for the Python worker. It sends one request at a time, and keeps only the newest of each group.

/** @import { RpcMethods, NamedFile, Result, WorkerMessage } from "./types" */

/** The request was cancelled by a newer request, a new input or a worker crash. */
export class SupersededError extends Error {}
/** The worker rejected the input. The message is for the user. */
export class InputError extends Error {}
/** The worker failed to start or terminated. The next request starts a new one. */
export class WorkerCrashError extends Error {}

// Python cannot be interrupted. A restart takes about this long, so waiting longer for a cancelled request is slower.
const CANCEL_TIMEOUT_MS = 1000;
// Wasm memory never shrinks, so a worker that exceeds this is restarted for the next input.
const MAX_RETAINED_MEMORY_BYTES = 512 * 1024 * 1024;

/**
 * @typedef {object} PendingCall
 * @property {{id: number, method: string, args: object, files?: NamedFile[]}} request
 * @property {string} group
 * @property {(result: any) => void} resolve
 * @property {(error: Error) => void} reject
 */

class WorkerClient extends EventTarget {
  /** @type {Worker | undefined} */ #worker;
  /** @type {PendingCall | undefined} */ #activeCall;
  /** @type {PendingCall[]} */ #queue = [];
  #lastRequestId = 0;
  #restartTimer = 0;
  #memoryBytes = 0;
  isReady = false;
  /** Incremented for each new input and each crash, so that an operation spanning several tasks can detect either. */
  generation = 0;

  /**
   * Start the worker, unless it is running. Dispatches "progress" (detail: a fraction) and then "ready", and "crash"
   * (detail: a WorkerCrashError) at any time.
   */
  start() {
    if (this.#worker) return;
    const { prestartedWorker } = window;
    window.prestartedWorker = undefined;
    const worker =
      prestartedWorker?.worker ?? new Worker(new URL("./worker/worker.js", import.meta.url), { type: "module" });
    this.#worker = worker;
    /** @param {Event} event */
    const handleEvent = (event) => {
      if (worker !== this.#worker) return;
      if (event instanceof MessageEvent) return this.#handleMessage(event.data);
      event.preventDefault();
      this.#handleCrash(event instanceof ErrorEvent ? event.message : "a script did not load");
    };
    worker.onmessage = worker.onerror = handleEvent;
    this.#emit("progress", 0);
    prestartedWorker?.bufferedEvents.forEach(handleEvent);
  }

  /**
   * Queue a request for `method`, superseding the pending requests of the same `group`.
   * @template {keyof RpcMethods} Method
   * @param {Method} method
   * @param {RpcMethods[Method]["args"]} args
   * @param {{group?: string, files?: NamedFile[]}} options `files` replaces the files that the worker can read.
   * @returns {Promise<Result<Method>>}
   */
  call(method, args, { group = method, files } = {}) {
    this.#supersedeCalls((call) => call.group === group);
    return new Promise((resolve, reject) => {
      this.#queue.push({ request: { id: ++this.#lastRequestId, method, args, files }, group, resolve, reject });
      this.start();
      this.#sendNextRequest();
    });
  }

  /** Supersede all requests before a new input is opened. This may restart the worker, which discards its state. */
  cancelAll() {
    this.generation++;
    this.#supersedeCalls(() => true);
    if (this.#memoryBytes > MAX_RETAINED_MEMORY_BYTES) this.#restart();
    else if (this.#activeCall) this.#restartTimer ||= setTimeout(() => this.#restart(), CANCEL_TIMEOUT_MS);
  }

  /** @param {(call: PendingCall) => boolean} predicate */
  #supersedeCalls(predicate) {
    for (const call of [this.#activeCall, ...this.#queue]) {
      if (call && predicate(call)) call.reject(new SupersededError());
    }
    this.#queue = this.#queue.filter((call) => !predicate(call));
  }

  #sendNextRequest() {
    if (!this.isReady || this.#activeCall) return;
    this.#activeCall = this.#queue.shift();
    if (this.#activeCall) this.#worker?.postMessage(this.#activeCall.request);
  }

  /** @param {WorkerMessage} message */
  #handleMessage(message) {
    if (message.type === "progress") return this.#emit("progress", message.fraction);
    if (message.type === "fatal") return this.#handleCrash(message.cause);
    if (message.type === "ready") {
      this.isReady = true;
      this.#watchForTermination(message.lockName);
      this.#emit("ready");
    } else if (message.id === this.#activeCall?.request.id) {
      this.#memoryBytes = message.memoryBytes;
      const { result, inputError, internalError } = JSON.parse(message.json);
      if (inputError) this.#activeCall.reject(new InputError(inputError));
      else if (internalError) this.#activeCall.reject(new Error(internalError));
      else this.#activeCall.resolve(message.blob ? { ...result, blob: message.blob } : result);
      this.#clearActiveCall();
    }
    this.#sendNextRequest();
  }

  /**
   * Detect that the worker was killed, for which there is no event. The worker holds a Web Lock for its lifetime, so
   * acquiring that lock means that it has terminated.
   * @param {string} lockName
   */
  #watchForTermination(lockName) {
    const worker = this.#worker;
    const onLockAcquired = () => worker === this.#worker && this.#handleCrash("it was shut down");
    navigator.locks?.request(lockName, onLockAcquired).catch(() => {});
  }

  #clearActiveCall() {
    this.#activeCall = undefined;
    clearTimeout(this.#restartTimer);
    this.#restartTimer = 0;
  }

  #terminate() {
    this.#worker?.terminate();
    this.#worker = undefined;
    this.#memoryBytes = 0;
    this.isReady = false;
    this.#clearActiveCall();
  }

  #restart() {
    this.#terminate();
    this.start();
  }

  /** @param {string} cause */
  #handleCrash(cause) {
    const message = this.isReady
      ? `Python stopped unexpectedly (${cause}). Nothing is lost: it starts again when you retry or open a file.`
      : `Python (Pyodide) could not be downloaded or started (${cause}). Check the connection, then try again.`;
    this.#supersedeCalls(() => true);
    this.generation++;
    this.#terminate();
    this.#emit("crash", new WorkerCrashError(message));
  }

  /**
   * @param {string} type
   * @param {unknown} [detail]
   */
  #emit(type, detail) {
    this.dispatchEvent(new CustomEvent(type, { detail }));
  }
}

export const workerClient = new WorkerClient();
