// Types shared by the main thread and the worker. rpc.d.ts is generated from the annotations of web_api/.

import type { DownloadInfo, PlanOptions, RpcMethods, SettingsForm, TableRow } from "./rpc";

export * from "./rpc";

export type Tone = Exclude<TableRow["tone"], "skipped">;
export type NamedFile = { name: string; file: File };
export type Input = { source: RpcMethods["open_source"]["args"]["source"]; files?: NamedFile[] };

/** An input, with the user's settings for each of its documents and the options of its plan. */
export type InputState = {
  input: Input | Promise<Input>;
  settingsByRow: Map<number, Partial<SettingsForm>>;
  options?: Partial<PlanOptions>;
};
/** A history entry. Without `inputState` it is the start screen; with `rowIndex`, one document of a collection. */
export type Route = { inputState?: InputState; rowIndex?: number; scrollY?: number };

/** The content of a download is sent as a Blob next to the JSON result. */
type WithBlob<Value> = Value extends DownloadInfo ? Value & { blob?: Blob } : Value;
export type Result<Method extends keyof RpcMethods> = WithBlob<RpcMethods[Method]["result"]>;

export type WorkerMessage =
  | { type: "progress"; fraction: number }
  | { type: "ready"; lockName: string }
  | { type: "fatal"; cause: string }
  | { type: "response"; id: number; json: string; blob?: Blob; memoryBytes: number };
