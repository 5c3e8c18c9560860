// Two queues hand work to each other through wait lists, once a user event has been set.
#include "work.h"

SCENARIO_FUNCTION hands_over(void)
{
	set_up(0);
	const cl_command_queue transfers = clCreateCommandQueue(context, device, 0, NULL);
	const cl_event gate = clCreateUserEvent(context, NULL);
	cl_event computed = gate, written;
	CHECK_OK(clRetainEvent(gate));
	for (int i = 0; i < 20; i++) {
		CHECK_OK(clEnqueueWriteBuffer(transfers, buffer, CL_FALSE, 0, BUFFER_SIZE, host, 1, &computed, &written));
		CHECK_OK(clReleaseEvent(computed));
		launch(queue, slow, written, &computed);
		CHECK_OK(clReleaseEvent(written));
	}
	CHECK_OK(clSetUserEventStatus(gate, CL_COMPLETE));
	CHECK_OK(clFinish(transfers));
	CHECK_OK(clFinish(queue));
	CHECK_OK(clReleaseEvent(computed));
	CHECK_OK(clReleaseEvent(gate));
	CHECK_OK(clReleaseCommandQueue(transfers));
	tear_down();
}

MAIN(SCENARIO(hands_over))
