/** An error that the user can resolve: `message` names the cause and `fix` the corrective action. */
export class DreamError extends Error {
  readonly code: string;
  readonly fix: string;

  constructor(code: string, message: string, fix: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
    this.fix = fix;
  }
}

export interface ErrorDetails {
  code: string;
  message: string;
  fix: string;
}

const DISK_FULL = { code: 'disk_full', fix: 'Free some disk space, then run the command again.' };
const PERMISSION_DENIED = {
  code: 'permission_denied',
  fix: 'Give your user access to that path, then run the command again.',
};
const BAD_PATH = { code: 'bad_path', fix: 'Check that path, then run the command again.' };
const SYSTEM_ERRORS: Record<string, Omit<ErrorDetails, 'message'>> = {
  ENOSPC: DISK_FULL,
  EDQUOT: DISK_FULL,
  EFBIG: DISK_FULL,
  EACCES: PERMISSION_DENIED,
  EPERM: PERMISSION_DENIED,
  EROFS: PERMISSION_DENIED,
  ENOENT: BAD_PATH,
  ENOTDIR: BAD_PATH,
  EISDIR: BAD_PATH,
  EEXIST: BAD_PATH,
  ELOOP: BAD_PATH,
};
const INTERNAL_ERROR = {
  code: 'internal_error',
  fix: 'Run `dream doctor`, and report this error if it finds nothing.',
};

export function toErrorDetails(error: unknown): ErrorDetails {
  if (error instanceof DreamError) return { code: error.code, message: error.message, fix: error.fix };
  const message = error instanceof Error ? error.message : String(error);
  return { ...(SYSTEM_ERRORS[getErrnoCode(error) ?? ''] ?? INTERNAL_ERROR), message };
}

/** The errno name of a failed system call, such as `ENOENT`. */
export function getErrnoCode(error: unknown): string | undefined {
  return error instanceof Error && 'code' in error && typeof error.code === 'string' ? error.code : undefined;
}

/** The result of `operation`, or null if it throws. */
export function tryOrNull<T>(operation: () => T): T | null {
  try {
    return operation();
  } catch {
    return null;
  }
}
