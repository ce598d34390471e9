import { afterAll, beforeAll, expect, onTestFinished } from 'vitest';
import { launchChromium } from '../../eval/browser.ts';
import { startReviewServer } from './review-server.ts';

const TIMEOUT_MS = 60_000;

/**
 * Launches one Chromium per test file. The returned function serves `sandbox` and opens the page at `route`.
 * A script error, a CSP violation or a request to another origin fails the test.
 */
export function setUpBrowser() {
  let browser;
  beforeAll(async () => {
    browser = await launchChromium();
  });
  afterAll(() => browser.close());

  return async (sandbox, route = '/', options = {}) => {
    const server = await startReviewServer(sandbox);
    const page = await browser.newPage(options);
    const errors = [];
    page.setDefaultTimeout(TIMEOUT_MS);
    page.on('pageerror', (error) => errors.push(error.message));
    page.on(
      'console',
      (message) => /Content Security Policy|Trusted/.test(message.text()) && errors.push(message.text()),
    );
    page.on('request', (request) => request.url().startsWith(server.origin) || errors.push(request.url()));
    onTestFinished(async () => {
      await page.close();
      expect(errors).toEqual([]);
    });
    await page.goto(`${server.url}#${route}`);
    return {
      page,
      server,
      clickButton: (name, container = page) => container.getByRole('button', { name, exact: true }).click(),
      /** Sends real mouse events. The second click follows `waitForUpdate`, so it lands on the updated page. */
      doubleClickButton: async (name, waitForUpdate) => {
        await page.getByRole('button', { name, exact: true }).first().click();
        await waitForUpdate();
        await page.locator('button[aria-busy=true]').first().waitFor({ state: 'detached' });
        await page.mouse.down({ clickCount: 2 });
        await page.mouse.up({ clickCount: 2 });
      },
      clickDialogButton: (name) => page.getByRole('dialog').getByRole('button', { name }).click(),
      waitForText: (text) =>
        page
          .getByText(text, { exact: typeof text === 'string' })
          .first()
          .waitFor(),
    };
  };
}
