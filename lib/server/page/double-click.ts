const DOUBLE_CLICK_INTERVAL_MS = 500;
const MAX_POINTER_DISTANCE_PX = 5;

/** Discards the second click of a double click, which would hit whatever `firstClick` moved under the pointer. */
export function suppressSecondClick(firstClick: MouseEvent): void {
  // A click from the keyboard has a `detail` of 0.
  if (firstClick.detail === 0) return;
  const suppressClick = (click: MouseEvent): void => {
    const distance = Math.hypot(click.clientX - firstClick.clientX, click.clientY - firstClick.clientY);
    const isWithinInterval = click.timeStamp - firstClick.timeStamp < DOUBLE_CLICK_INTERVAL_MS;
    if (click.detail > 1 || (click.detail === 1 && isWithinInterval && distance <= MAX_POINTER_DISTANCE_PX)) {
      click.preventDefault();
      click.stopImmediatePropagation();
    } else removeEventListener('click', suppressClick, true);
  };
  addEventListener('click', suppressClick, true);
}
