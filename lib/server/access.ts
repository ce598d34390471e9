import type { MiddlewareHandler } from 'hono';
import { secureHeaders } from 'hono/secure-headers';
import { DreamError } from '../base/errors.ts';
import { computeSha256 } from '../base/hash.ts';

export const LOOPBACK_ADDRESS = '127.0.0.1';
// Accepts any port, so that port forwarding works.
const LOOPBACK_HOST_PATTERN = /^(?:127\.0\.0\.1|localhost)(?::\d+)?$/i;
const OPEN_LINK_FIX = 'Open the link that `dream serve` printed.';
const [SELF, NONE] = [["'self'"], ["'none'"]];

const setStrictHeaders = secureHeaders({
  strictTransportSecurity: false,
  xFrameOptions: 'DENY',
  contentSecurityPolicy: {
    defaultSrc: NONE,
    scriptSrc: SELF,
    styleSrc: SELF,
    imgSrc: SELF,
    connectSrc: SELF,
    baseUri: NONE,
    formAction: NONE,
    frameAncestors: NONE,
    requireTrustedTypesFor: ["'script'"],
  },
});

/** Allows only the page's own script to run, and keeps quotes out of the browser cache. */
export const setSecurityHeaders: MiddlewareHandler = async (httpContext, next) => {
  // Set first: setting a header later copies the response, and Hono's Node adapter then drops the strict headers.
  httpContext.header('cache-control', 'no-store');
  await setStrictHeaders(httpContext, next);
};

/** Checks `Host` against DNS rebinding, and `Origin` against cross-site requests from the user's browser. */
export const requireSameOrigin: MiddlewareHandler = async ({ req }, next) => {
  const host = req.header('host') ?? '';
  const origin = req.header('origin');
  if (!LOOPBACK_HOST_PATTERN.test(host)) {
    throw new DreamError(
      'forbidden',
      `Expected the Host header to be 127.0.0.1 or localhost, got "${host}".`,
      OPEN_LINK_FIX,
    );
  }
  if (origin !== undefined && origin !== `http://${host}`) {
    throw new DreamError(
      'forbidden',
      `Expected the Origin header to be "http://${host}", got "${origin}".`,
      OPEN_LINK_FIX,
    );
  }
  await next();
};

export function requireToken(token: string): MiddlewareHandler {
  return async ({ req }, next) => {
    const requestToken = /^Bearer +(.*)/i.exec(req.header('authorization') ?? '')?.[1] ?? req.query('token') ?? '';
    // Compares hashes, so that the comparison time reveals nothing about `token`.
    if (computeSha256(requestToken) !== computeSha256(token)) {
      throw new DreamError('unauthorized', 'The token is missing, or is from an earlier launch.', OPEN_LINK_FIX);
    }
    await next();
  };
}
