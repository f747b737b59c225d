// Shows an error and stops loading if the browser lacks a required feature. This file must use only ES2015 syntax.

{
  const hasCssFeatures = CSS.supports("color", "light-dark(red, red)") && CSS.supports("selector(:has(a))");
  const isSupportedVersion =
    hasCssFeatures && "DecompressionStream" in window && "Worker" in window && "toSorted" in [];
  if (!isSupportedVersion || typeof WebAssembly !== "object") {
    const message = isSupportedVersion
      ? "This page needs WebAssembly, which is turned off in this browser. Lockdown and enhanced security modes do that."
      : "This browser is too old for this page. It needs Chrome or Edge 123, Firefox 121 or Safari 17.5, or newer.";
    window.stop();
    document.documentElement.innerHTML = `<title>encodingmatrix</title>
      <body data-state="error" style="max-width: 36em; margin: 3em auto; padding: 0 1em; font: 1.1rem/1.5 sans-serif">
      <h1>encodingmatrix</h1><p id="problem" role="alert">${message}</p>`;
    // The default action navigates to the dropped document and runs its scripts.
    for (const type of ["dragover", "drop"]) addEventListener(type, (event) => event.preventDefault());
  }
}
