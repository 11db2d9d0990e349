import { simplified } from './simplified.ts';

const words = (text: string) => simplified(text).trim().split(/\s+/);

/** English grammar. These count only in a name, where `up`, `off` or `me` can be all that tells two tools apart. */
export const STOP_WORDS = new Set(
  words(`a about above after again against all also am an and any are as at be because been before being below between
  both but by can could d did do does doing don down during each few for from further had has have having he her here
  hers herself him himself his how i if in into is it its itself just ll m may me might more most must my myself no nor
  not now of off on once only or other our ours ourselves out over own re s same shall she should so some such t than
  that the their theirs them themselves then there these they this those through to too under until up us ve very was
  we were what when where which while who whom why will with would you your yours yourself`),
);

/** Words that any request or description may hold. A small catalog cannot show by their frequency how little they say. */
export const WEAK_WORDS = words(`able actually allow along already appreciate assist assistance available based best
  better certain come curious currently detail detailed different easily easy even every give go going good great hello
  help helpful hey hi include including information interested kindly know let like looking lot make many much need
  new offer one particular please possible possibly provide really regarding related relevant several show something
  specific specifically sure take tell thank thanks thing think tool try use useful user using various want way well
  wish wonder work`);

/** Verbs that name one action, in English, Chinese and Japanese. */
export const SAME_ACTIONS = [
  'get fetch retrieve read view show obtain 获取 读取 查看 取得 表示 読む 読み 見る',
  'search find query lookup locate discover 搜索 查询 查找 检索 搜尋 検索 探す 調べ',
  'list enumerate browse 列出 列表 一覧',
  'create add new make generate 创建 新建 添加 新增 生成 建立 作成 作る 追加',
  'update edit modify change set patch 更新 修改 编辑 设置 編集 変更 設定',
  'delete remove erase destroy drop 删除 移除 削除 消す',
  'run execute exec invoke evaluate trigger launch start 运行 执行 启动 実行 起動',
  'stop cancel abort terminate kill 停止 取消 终止 中止 キャンセル',
  'write save store 写入 保存 儲存 書く 書き',
].map(words);

/** Words that a query and a description often use for one thing, or that translate each other. */
export const RELATED_WORDS = `
  send post publish 发送 发布 送信 投稿 | copy duplicate clone 复制 コピー | move rename 移动 重命名
  convert transform conversion 转换 変換 | download 下载 ダウンロード | upload attach 上传 アップロード
  open navigate visit goto 打开 访问 跳转 開啟 開く | open create | close quit 关闭 閉じ | click tap press 点击 クリック | type fill enter input 输入 填写 入力
  check verify validate 检查 验证 確認 検証 | compare diff difference comparison 比较 对比 比較 差分
  analyze analyse analysis 分析 解析 | summarize summarise summary 总结 摘要 要約 | translate translation 翻译 翻訳
  calculate compute math 计算 | recommend suggest recommendation 推荐 推薦 | scrape crawl extract 抓取 提取 抽出
  retry rerun restart 重试 重启 再実行 再起動 | undo revert rollback restore 恢复 撤销 | approve accept 批准 审批 承認 | merge combine 合并 マージ
  buy purchase shop 购买 购物 購入 | book reserve reservation 预订 预约 予約 | login signin authenticate 登录 ログイン
  draw plot visualize 绘制 | schedule plan 计划 规划 計画 | monitor watch track 监控 監視 | export 导出 | import 导入
  file 文件 檔案 ファイル | folder directory dir 目录 文件夹 資料夾 フォルダ ディレクトリ | document doc 文档 文書 ドキュメント
  image picture photo photograph img 图片 图像 照片 画像 写真 | screenshot capture 截图 截屏 スクリーンショット
  video movie film 视频 电影 動画 映画 | audio sound voice speech 音频 语音 音声 | music song 音乐 歌曲 音楽
  chart graph plot diagram 图表 グラフ チャート | spreadsheet sheet worksheet excel xlsx 表格 | table 表格 テーブル
  presentation slide powerpoint ppt pptx 幻灯片 スライド | text txt 文本 テキスト | content 内容
  web website webpage site internet online 网页 网站 ウェブ サイト | url link 链接 网址 リンク | page 页面 ページ
  email mail inbox 邮件 メール | message chat 消息 メッセージ | comment note reply 评论 コメント | note memo 笔记 メモ
  notification alert reminder 通知 提醒 | calendar meeting appointment 日历 日程 会议 カレンダー 会議 予定
  task todo 任务 待办 タスク | issue ticket bug 工单 问题 議題 課題 チケット イシュー | project 项目 プロジェクト | tag label 标签 タグ ラベル
  repository repo 仓库 リポジトリ | branch 分支 ブランチ | commit 提交 コミット | code 代码 コード | pr pull 拉取 プルリク | mr merge
  pipeline workflow ci 流水线 工作流 パイプライン ワークフロー | database db sql 数据库 データベース | data dataset 数据 データ | log 日志 ログ
  package library module dependency 依赖 パッケージ | configuration config setting preference 配置 | version release 版本 バージョン リリース
  command shell terminal cli 命令 コマンド | error exception failure 错误 エラー | status state 状态 状態
  information info detail 信息 详情 情報 詳細 | statistics stats metric 统计 統計 | history historical past 历史 履歴
  documentation docs manual | environment env | variable var 变量 | application app 应用 アプリ | kubernetes k8s
  security vulnerability 安全 漏洞 脆弱性 | report 报告 报表 レポート | template 模板 テンプレート
  user member account 用户 成员 账号 ユーザー | person people contact 联系人 連絡先 | customer client 客户 顧客
  organization org company business 公司 企业 组织 会社 | team group 团队 チーム | job career employment 职位 招聘 求人
  order 订单 注文 | invoice bill 发票 账单 請求書 | payment pay 支付 付款 支払 | refund 退款 返金 | product item 商品 产品
  price cost quote 价格 価格 | stock equity ticker 股票 株価 | inventory stock warehouse 库存 仓库 在庫
  finance financial 金融 财务 财经 | currency forex 货币 汇率 通貨 為替 | crypto cryptocurrency 加密货币
  weather forecast temperature 天气 天気 | news headline 新闻 资讯 ニュース | latest recent newest 最新 最近
  trending popular hot 热门 热搜 热榜 人気 | ranking rank top 排行 排名 榜单 ランキング | article post blog 文章 記事
  paper publication academic scholarly 论文 論文 | law legal 法律 | health medical 健康 医疗 医療 | game 游戏 ゲーム
  time clock 时间 時刻 時間 | date day 日期 日付 | current today 当前 今天 今日 現在 | book 图书 书籍 書籍
  map 地图 地図 | location place address 位置 地点 地址 住所 場所 | route direction navigation 路线 路径 导航 経路
  distance 距离 距離 | coordinate latitude longitude geocode 坐标 经纬度 座標 | nearby near around 周边 附近 周辺 近く
  city 城市 都市 | drive car vehicle 驾车 汽车 | walk 步行 徒歩 | bicycle bike cycling 骑行 自転車 | bus transit 公交
  train railway 火车 列车 高铁 電車 | station 车站 | ticket 车票 票 切符 | flight airline 航班 机票 航空券
  travel trip journey 旅行 旅游 | hotel accommodation lodging 酒店 ホテル | house home apartment 房屋 住宅
  food meal dish recipe 美食 菜谱 食谱 料理 レシピ | restaurant dining 餐厅 レストラン | course class lesson 课程 講座
  browser 浏览器 ブラウザ | tab 标签页 タブ | form 表单 フォーム | button 按钮 ボタン | dialog popup modal 对话框 弹窗 ダイアログ
  select choose pick switch 选择 切换 選択 切り替え | scroll 滚动 スクロール | drag 拖动 ドラッグ | wait sleep 等待 待機 | console 控制台 コンソール
  script javascript js 脚本 スクリプト | function procedure method 函数 関数 | network 网络 網路 ネットワーク | request 请求 リクエスト
  test 测试 テスト | build compile 构建 编译 ビルド | deploy deployment 部署 デプロイ | review 审查 评审 レビュー | push 推送 プッシュ
  assign assignee 分配 指派 担当 | milestone 里程碑 マイルストーン | server host 服务器 サーバー | container 容器 コンテナ
  cluster 集群 クラスタ | process 进程 プロセス | cache 缓存 キャッシュ | backup 备份 バックアップ | queue 队列 キュー | install 安装 インストール
  permission access 权限 権限 | secret password credential 密钥 密码 パスワード | channel 频道 チャンネル | event 事件 イベント
  row record 记录 レコード | field column property attribute 字段 属性 フィールド | performance 性能 パフォーマンス | schedule cron 定时 スケジュール
  memory remember recall memorize 记忆 | replace substitute 替换 置換 | sort 排序 並べ替え | filter 筛选 过滤 フィルタ
  compress zip gzip 压缩 圧縮 | pie 饼图 円グラフ | bar 柱状图 条形图 棒グラフ | line 折线图 折れ線 | scatter 散点图 散布図
  mkdir directory | ls list | cat read | rm delete | mv move | cp copy | grep search | curl fetch | whoami me self authenticated`
  .trim()
  .split(/[|\n]/)
  .map(words);
