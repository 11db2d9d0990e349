/** A figure with the text that stands for it, so that a page can sort by the one and show the other. */
export interface Figure {
  value: number;
  text: string;
}
export type TableCell = string | Figure;
export interface TableData {
  head: string[];
  rows: TableCell[][];
}
