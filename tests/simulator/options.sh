# shellcheck shell=bash
# The options of `./run simulate`, which become the variables that runtime/machine.cpp reads.

simulate_usage() {
  cat <<'EOF'
usage: ./run simulate [OPTION...] CMD...

Runs CMD with the CUDA build on a simulated GPU. That is for tests, and tells nothing about speed.
It ends a program that breaks a rule of CUDA, and reports a step's launches, syncs and memory.

  --values          really compute, which suits only very small models; else all results are zero
  --card NAME       h100 (the default), a100, v100, t4, l40, b200 or p100
  --memory GB       of a card; by default what it has
  --cards N         by default 1
  --driver VERSION  such as 535, or none; by default 580. With the card, it picks the build
  --link GB/S       that an all-reduce sums; by default 230, as over NVSwitch
  --slow KERNEL     kernels with this in their name take 100 times as long on the simulated clock
  --fault NAME      fabric-manager, network, no-memory-for-pool, no-memory-in-backward,
                    no-memory-in-libtorch, no-memory-in-cublas, frozen-key, attention-index or overflow
  --step-at KERNEL  each launch of this begins a step; by default norm_and_count_kernel
  --report FOLDER   writes rank-N.json there: the counts of each step
EOF
}

# The name, compute capability, multiprocessors, KB of shared memory in each, GB and TFLOP/s.
describe_card() {
  case $1 in
    b200) echo "NVIDIA B200,100,148,228,180,1500" ;;
    h100) echo "NVIDIA H100 80GB HBM3,90,132,228,80,700" ;;
    l40) echo "NVIDIA L40,89,142,100,48,150" ;;
    a100) echo "NVIDIA A100-SXM4-40GB,80,108,164,40,270" ;;
    t4) echo "Tesla T4,75,40,64,15,45" ;;
    v100) echo "Tesla V100-SXM2-16GB,70,80,96,16,90" ;;
    p100) echo "Tesla P100-PCIE-16GB,60,56,64,16,9" ;;
    *) fail 2 "no card '$1' is simulated: see ./run simulate --help" ;;
  esac
}

# The newest CUDA that a driver supports.
cuda_of_driver() {
  local pair
  for pair in 580:13000 575:12090 570:12080 560:12060 555:12050 550:12040 545:12030 535:12020 \
    530:12010 525:12000 1:11040 0:0; do
    (($1 < ${pair%:*})) || break
  done
  echo "${pair#*:}"
}

# Exports the machine. Sets $simulated_command to what follows the options, and $simulated_flavor to
# the build that ./run would choose on that machine.
read_simulate_options() {
  local -A chosen=([card]=h100 [memory]="" [cards]=1 [driver]=580 [link]=230 [slow]="" [fault]=""
    [step-at]=norm_and_count_kernel [report]="")
  local values=0 description name capability multiprocessors shared gigabytes teraflops
  while [[ ${1:-} == --* ]]; do
    case $1 in
      --help) simulate_usage && exit ;;
      --values) values=1 ;;
      *)
        [[ -n ${chosen[${1#--}]+known} && $# -ge 2 ]] || fail 2 "$1 is no option, or lacks its value: see ./run simulate --help"
        chosen[${1#--}]=$2
        shift
        ;;
    esac
    shift
  done
  (($# > 0)) || fail 2 "simulate needs a command: see ./run simulate --help"
  description=$(describe_card "${chosen[card]}")
  IFS=, read -r name capability multiprocessors shared gigabytes teraflops <<<"$description"
  chosen[memory]=${chosen[memory]:-$gigabytes}
  chosen[driver]=${chosen[driver]/#none/0}
  for description in memory cards driver link; do
    [[ ${chosen[$description]} =~ ^(0|[1-9][0-9]*)(\.[0-9]+)*$ ]] ||
      fail 2 "--$description is '${chosen[$description]}', but must be a number"
  done
  [[ ${chosen[fault]} =~ ^(|fabric-manager|network|no-memory-(for-pool|in-backward|in-libtorch|in-cublas)|frozen-key|attention-index|overflow)$ ]] ||
    fail 2 "no fault '${chosen[fault]}' is simulated: see ./run simulate --help"

  for description in "CARD=$name" "CAPABILITY=$capability" "MULTIPROCESSORS=$multiprocessors" \
    "SHARED_KB=$shared" "MEMORY_GB=${chosen[memory]}" "TFLOPS=$teraflops" "CARDS=${chosen[cards]}" \
    "DRIVER_CUDA=$(cuda_of_driver "${chosen[driver]%%.*}")" "LINK_GB=${chosen[link]}" "VALUES=$values" \
    "SLOW=${chosen[slow]}" "FAULT=${chosen[fault]}" "STEP_AT=${chosen[step-at]}" \
    "REPORT=${chosen[report]:+$(realpath -m -- "${chosen[report]}")}"; do
    export "ATTEND_SIMULATED_$description"
  done
  export OMP_WAIT_POLICY=passive # a thread that spins would keep a core from the streams' threads
  # As a scheduler would, so that attend knows that it was given GPUs.
  export CUDA_VISIBLE_DEVICES=${CUDA_VISIBLE_DEVICES-$(seq -s , 0 $((${chosen[cards]%%.*} - 1)))}
  # shellcheck disable=SC2034 # for ./run
  simulated_command=("$@")
  # shellcheck disable=SC2034
  simulated_flavor=$(echo "${chosen[driver]}, ${capability%?}.${capability: -1}" | cuda_flavor_for)
}
