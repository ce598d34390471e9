import { findMatchEnd } from './json-scanner.ts';
import type { RawLine } from './lines.ts';

// Matches after the opening quote of image data, as Claude Code and Codex write it.
const IMAGE_DATA_START = /(?<=(?:"type":"base64",(?:"media_type":"[\w/]+",)?"data"|"file":\{"base64"|"image_url"):")/y;

/** Strips image data from a line that arrives in chunks, so that its megabytes are never concatenated or parsed. */
export class ImageDataStripper {
  #isInImageData = false;

  stripChunk(chunk: RawLine): RawLine {
    const wasInImageData = this.#isInImageData;
    const firstQuoteIndex = chunk.indexOf('"');
    if (firstQuoteIndex < 0) {
      this.#isInImageData = wasInImageData && !chunk.includes('\\');
      return wasInImageData ? truncateImageData(chunk) : chunk;
    }
    const lastQuoteEnd = chunk.lastIndexOf('"') + 1;
    const [prefix, suffix] = [chunk.slice(0, firstQuoteIndex), chunk.slice(lastQuoteEnd)];
    this.#isInImageData = findMatchEnd(IMAGE_DATA_START, chunk, lastQuoteEnd) >= 0 && !suffix.includes('\\');
    if (!wasInImageData && !this.#isInImageData) return chunk;
    const middle = chunk.slice(firstQuoteIndex, lastQuoteEnd);
    return (
      (wasInImageData ? truncateImageData(prefix) : prefix) +
      middle +
      (this.#isInImageData ? truncateImageData(suffix) : suffix)
    );
  }
}

// Escape sequences must stay intact, and the last character can be the brace of a record after a truncated one.
function truncateImageData(data: RawLine): RawLine {
  return data.includes('\\') ? data : data.slice(-1);
}
