const LIGHT = `color-scheme:light;--page:#f6f6f3;--card:#fff;--ink:#1d2127;--faint:#5b6470;--line:#e0e2e4;
--keep:#1a7a4a;--defer:#946200;--drop:#c0362c;--focus:#2563c9`;
const DARK = `color-scheme:dark;--page:#111418;--card:#1a1e24;--ink:#e7e9ec;--faint:#9aa4b1;--line:#2e343d;
--keep:#5cc98f;--defer:#e6b450;--drop:#f4857b;--focus:#7db0ff`;

export const STYLE = `
:root{${LIGHT}}
@media (prefers-color-scheme:dark){:root:not([data-theme=light]){${DARK}}}
:root[data-theme=dark]{${DARK}}
*{box-sizing:border-box}
body{margin:0 auto;max-width:1180px;padding:24px 20px 48px;background:var(--page);color:var(--ink);
font:15px/1.5 system-ui,sans-serif;overflow-wrap:anywhere}
header{display:flex;gap:16px;justify-content:space-between;align-items:start}
h1{margin:0;font-size:24px;line-height:1.2}
h2{margin:0 0 12px;font-size:18px}
section{margin-top:16px;padding:18px 20px;background:var(--card);border:1px solid var(--line);border-radius:10px}
ul{margin:12px 0;padding-left:20px}
.note{margin:6px 0;color:var(--faint)}
.tiles{display:flex;flex-wrap:wrap;gap:12px 44px;margin:0 0 12px}
.tiles div{display:flex;flex-direction:column-reverse}
dt{color:var(--faint);font-size:13px}
dd{margin:0;font-size:26px;font-weight:650;line-height:1.2}
meter{display:block;width:100%;height:14px;margin-bottom:12px}
.columns{display:grid;gap:8px 28px;grid-template-columns:repeat(auto-fit,minmax(min(100%,420px),1fr))}
figure{margin:8px 0;min-width:0}
figcaption{margin-bottom:6px;font-weight:600;font-size:14px}
.frame{position:relative}
.scroll{margin-top:12px;overflow:auto}
.long,pre{max-height:480px}
table{width:100%;border-collapse:separate;border-spacing:0;font-size:14px;font-variant-numeric:tabular-nums}
th,td{padding:5px 10px;border-bottom:1px solid var(--line);text-align:left;vertical-align:top;overflow-wrap:normal}
td:first-child{min-width:14em;overflow-wrap:anywhere}
th{position:sticky;top:0;z-index:1;background:var(--card);vertical-align:bottom}
th button{text-align:inherit}
.stacked,.stacked :is(thead,tbody){display:block}
.stacked tr:not([hidden]){display:flex;flex-wrap:wrap;gap:0 14px;padding:6px 0;border-bottom:1px solid var(--line)}
.stacked :is(th,td){position:static;min-width:0;padding:0;border:0;text-align:left;overflow-wrap:anywhere}
.stacked td:first-child{flex-basis:100%;font-weight:600}
.stacked td:not(:first-child)::before{content:attr(data-label) " ";color:var(--faint)}
.back{float:right;margin-left:16px}
.columns>*{min-width:0}
.opened:not(:target){display:none}
a{color:var(--focus)}
.figure{text-align:right}
td.figure{white-space:nowrap}
button{font:inherit;color:inherit;background:none;border:0;padding:0;cursor:pointer}
th[aria-sort=ascending] button::after{content:" \\2191"}
th[aria-sort=descending] button::after{content:" \\2193"}
#theme{padding:4px 12px;border:1px solid var(--line);border-radius:6px;background:var(--card);white-space:nowrap}
:focus-visible{outline:2px solid var(--focus);outline-offset:2px}
code{padding:1px 5px;border-radius:4px;background:var(--page);font-size:13px}
li ul{margin:0 0 6px}
.filter{display:flex;flex-wrap:wrap;gap:12px;align-items:center;margin:12px 0 0;color:var(--faint);font-size:13px}
input,select{min-width:0;padding:4px 8px;border:1px solid var(--line);border-radius:6px;background:var(--card);color:var(--ink);font:inherit}
ins,del{text-decoration:none}ins{color:var(--keep)}del{color:var(--drop)}
pre{font-size:13px;white-space:pre-wrap}
details{margin-top:10px}
summary{cursor:pointer}
.keep,.defer,.drop{font-weight:600}
.keep{color:var(--keep)}.defer{color:var(--defer)}.drop{color:var(--drop)}
.unseen{position:absolute;width:1px;height:1px;overflow:hidden;clip-path:inset(50%)}
@media print{.long,pre{max-height:none}#theme,.filter{display:none}}
`;
