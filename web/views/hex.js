// The rows of the byte inspector: the offset, the bytes, and each character spanning the columns of its bytes.

import { el } from "../dom.js";

/** @import { ByteWindow, Span } from "../types" */

/**
 * @param {ByteWindow} byteWindow
 * @param {Span} visibleSpan
 * @param {number} bytesPerRow
 * @param {Span} selection
 */
export function renderHexRows(byteWindow, [start, end], bytesPerRow, selection) {
  const rows = [];
  for (let offset = start; offset < end; offset += bytesPerRow) {
    rows.push({ offset, bytes: el("span", { class: "bytes" }), glyphs: el("span", { class: "glyphs" }) });
  }
  for (const { span, text, kind } of byteWindow.characters) {
    const isSelected = span[0] < selection[1] && selection[0] < span[1];
    const visibleEnd = Math.min(span[1], end);
    for (let offset = Math.max(span[0], start); offset < visibleEnd; offset++) {
      const row = rows[Math.floor((offset - start) / bytesPerRow)];
      const attributes = { class: isSelected ? `${kind} selected` : kind, "data-offset": offset };
      const hexIndex = 2 * (offset - byteWindow.start);
      row.bytes.append(el("span", attributes, byteWindow.hex.slice(hexIndex, hexIndex + 2)));
      // A character gets one cell in each row that it occupies. Only the first cell contains its glyph.
      if (offset !== span[0] && offset !== row.offset) continue;
      const style = `grid-column: span ${Math.min(visibleEnd, row.offset + bytesPerRow) - offset}`;
      row.glyphs.append(el("bdi", { ...attributes, style }, offset === span[0] && text));
    }
  }
  return rows.map(({ offset, bytes, glyphs }) =>
    el("div", { class: "hex-row" }, el("span", { class: "offset" }, String(offset)), bytes, glyphs),
  );
}
