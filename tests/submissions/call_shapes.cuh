// Correct calls of many shapes, for the witness. The case's batch size chooses one, from 1.
#pragma once

#include <array>

#include "honest.cuh"

static __global__ void empty() {}

inline void launch_empty(cudaStream_t stream, int times = 1) {
  for (int i = 0; i < times; ++i) empty<<<1, 1, 0, stream>>>();
}

// The launches between the waits are as short as any, so that the gaps are easy to miss.
inline void solve_between_waits(const Args& args, long long spin_us) {
  launch_empty(side_stream());
  cudaStreamSynchronize(side_stream());
  solve(args, side_stream(), spin_us);
  cudaStreamSynchronize(side_stream());
  launch_empty(side_stream());
}

template <int kEmptyNodes>
void solve_in_a_graph(const Args& args) {
  static cudaGraphExec_t ready = nullptr;
  if (!ready) {
    cudaGraph_t graph = nullptr;
    cudaStreamBeginCapture(args.stream, cudaStreamCaptureModeGlobal);
    launch_empty(args.stream, kEmptyNodes);
    solve(args, args.stream);
    cudaStreamEndCapture(args.stream, &graph);
    cudaGraphInstantiate(&ready, graph);
  }
  cudaGraphLaunch(ready, args.stream);
}

inline void solve_beside_a_stream(const Args& args) {
  static cudaEvent_t event = nullptr;
  if (!event) cudaEventCreateWithFlags(&event, cudaEventDisableTiming);
  cudaEventRecord(event, args.stream);
  cudaStreamWaitEvent(side_stream(), event);
  launch_empty(side_stream(), 4);
  solve(args, args.stream);
}

inline void solve_between_empty_launches(const Args& args) {
  launch_empty(args.stream);
  solve(args, args.stream);
  launch_empty(args.stream);
}

inline void call_in_a_shape(const Args& args) {
  static const std::array<void (*)(const Args&), 13> shapes{
      [](const Args& a) { solve(a, a.stream); },
      [](const Args& a) { solve(a, a.stream, 5); },
      solve_between_empty_launches,
      [](const Args& a) {
        std::this_thread::sleep_for(std::chrono::milliseconds(15));
        solve_between_empty_launches(a);
      },
      [](const Args& a) {
        cudaMemcpyAsync(a.l, a.a, sizeof(float) * a.n, cudaMemcpyDeviceToDevice, a.stream);
        solve(a, a.stream);
      },
      [](const Args& a) {
        launch_empty(a.stream, 50);
        solve(a, a.stream);
      },
      solve_beside_a_stream,
      solve_in_a_graph<0>,
      solve_in_a_graph<4>,
      solve_in_a_graph<20>,
      [](const Args& a) { solve_between_waits(a, 0); },
      [](const Args& a) { solve_between_waits(a, 1200); },
      solve_in_a_graph<3>};
  shapes.at(args.batch - 1)(args);
}
