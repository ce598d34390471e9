// Rewrites the files that are derived from the code. A test fails when one is out of date.
import { getPackagePath } from '../lib/base/package-root.ts';
import { writeFileAtomic } from '../lib/base/write.ts';
import { renderGeneratedFiles } from './generated-files.ts';

for (const [path, content] of await renderGeneratedFiles()) writeFileAtomic(getPackagePath(path), content, 0o644);
