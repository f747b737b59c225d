// The build generates release.js.

export const release: {
  runtime: string;
  lockFile: import("pyodide").Lockfile;
  bootBytes: number;
  lateModules: Record<string, string>;
  samples: { id: string; title: string; garbled: string }[];
};
