import { readFileEnd } from '../../base/read.ts';

// Most turns fit in the first size.
const READ_SIZES = [128 * 1024, 8 * 1024 * 1024];
// The capture is a loss of context. The other alternatives are events that a hook of the main agent has answered.
// Text inside a record has escaped quotes, so it cannot match.
const MARKER =
  /"(?:(infoType":"rewind"|type":"session\.compaction_complete","data":\{"success":true)|type":"session\.resume"|hookType":"userPromptSubmitted","success")(?!.*"agentId":)/g;

/**
 * Whether the conversation was rewound or compacted since the last prompt. Both drop the context of SessionStart, and
 * no hook that can restore it follows.
 */
export function hasLostContext(transcriptPath: string): boolean {
  for (const size of READ_SIZES) {
    const tail = readFileEnd(transcriptPath, size);
    const lastMarker = [...tail.toString('latin1').matchAll(MARKER)].at(-1);
    if (lastMarker || tail.length < size) return lastMarker?.[1] !== undefined;
  }
  return false;
}
