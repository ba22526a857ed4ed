# Written by `rewarderd learn`.
id: epiphany-v0
credit: {author: Giuseppe D'Aqui and Giuseppe Martino, licence: GPL-2.0}
goal: Dig for the gems, and keep clear of falling rocks.
screen: [640, 480]
fps: 30

launch:
  command: [epiphany-game]
  max_fps: 64
  packages: [epiphany]

actions:
  keys: [Left, Right, Up, Down, space, Left+space, Right+space, Up+space, Down+space]

values:
  score: {box: [0, 454, 79, 15], samples: score, rises: true, starts_at: 0, not_on: [game_over], hidden_at_ending: 0.27}
reward: [{value: score}]

screens:
  game_over: {picture: game_over/game_over.png, at: [271, 329]}
done: [{screen: game_over}]
settle: 0.25

limits:
  seconds_without_progress: 120

reset:
  relaunch: true
  after_launch: [{wait: 2.8}, {key: Return, hold: 0.1}, {wait: 1.47}]
  timeout: 34
