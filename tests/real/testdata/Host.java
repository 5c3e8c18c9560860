import com.sun.jna.Memory;
import com.sun.jna.Native;
import com.sun.jna.NativeLibrary;
import com.sun.jna.NativeLong;
import com.sun.jna.Pointer;
import com.sun.jna.ptr.IntByReference;
import com.sun.jna.ptr.PointerByReference;
import java.util.Arrays;
import java.util.concurrent.locks.LockSupport;

/**
 * Runs a kernel on each platform through JNA. While the loader starts, and after each kernel, it makes the
 * faults that a JVM handles by signal: null pointers, division by zero and stack overflow.
 */
public class Host {
    static final String SOURCE = "kernel void square(global int *v) { size_t i = get_global_id(0); v[i] *= v[i]; }";
    static final int PLATFORM_NAME = 0x0902;
    static final long DEVICE_TYPE_ALL = 0xFFFFFFFFL, MEM_COPY_HOST_PTR = 1 << 5;

    static NativeLibrary opencl;
    static volatile int[] nothing;
    static volatile int zero;
    static volatile boolean done;

    static void check(String name, int status) {
        if (status != 0) throw new IllegalStateException(name + " gave " + status);
    }

    static void call(String name, Object... args) {
        check(name, opencl.getFunction(name).invokeInt(args));
    }

    static Pointer create(String name, Object... args) {
        IntByReference status = new IntByReference();
        Object[] all = Arrays.copyOf(args, args.length + 1);
        all[args.length] = status;
        Pointer object = opencl.getFunction(name).invokePointer(all);
        check(name, status.getValue());
        return object;
    }

    static NativeLong size(long value) {
        return new NativeLong(value);
    }

    static int[] squares(Pointer platform) {
        PointerByReference device = new PointerByReference();
        call("clGetDeviceIDs", platform, DEVICE_TYPE_ALL, 1, device, null);
        Pointer context = create("clCreateContext", null, 1, device, null, null);
        Pointer queue = create("clCreateCommandQueue", context, device.getValue(), 0L);
        int[] values = {1, 2, 3, 4};
        NativeLong bytes = size(Integer.BYTES * values.length);
        Pointer buffer = create("clCreateBuffer", context, MEM_COPY_HOST_PTR, bytes, values);
        Pointer program = create("clCreateProgramWithSource", context, 1, new String[] {SOURCE}, null);
        call("clBuildProgram", program, 1, device, "", null, null);
        Pointer kernel = create("clCreateKernel", program, "square");
        call("clSetKernelArg", kernel, 0, size(Native.POINTER_SIZE), new PointerByReference(buffer));
        call("clEnqueueNDRangeKernel", queue, kernel, 1, null, new long[] {values.length}, null, 0, null, null);
        call("clEnqueueReadBuffer", queue, buffer, 1, size(0), bytes, values, 0, null, null);
        return values;
    }

    static int descend(int depth) {
        return descend(depth + 1) + 1;
    }

    static void expect(Class<? extends Throwable> kind, Runnable fault) {
        try {
            fault.run();
        } catch (Throwable thrown) {
            if (kind.isInstance(thrown)) return;
        }
        System.err.println("no " + kind);
        Runtime.getRuntime().halt(1);
    }

    static void makeFaults() {
        expect(NullPointerException.class, () -> zero = nothing.length);
        expect(ArithmeticException.class, () -> zero = 1 / zero);
        expect(StackOverflowError.class, () -> descend(0));
    }

    static void keepFaulting() {
        while (!done) {
            makeFaults();
            LockSupport.parkNanos(1_000_000);
        }
    }

    public static void main(String[] args) throws InterruptedException {
        makeFaults();
        Thread faulting = new Thread(Host::keepFaulting);
        faulting.setDaemon(true);
        faulting.start();

        opencl = NativeLibrary.getInstance("OpenCL");
        Pointer[] platforms = new Pointer[8];
        IntByReference count = new IntByReference();
        call("clGetPlatformIDs", platforms.length, platforms, count);
        // PoCL's compiler takes any SIGSEGV during a build for a crash, and deletes its own files.
        done = true;
        faulting.join();

        for (Pointer platform : Arrays.copyOf(platforms, count.getValue())) {
            Memory name = new Memory(256);
            call("clGetPlatformInfo", platform, PLATFORM_NAME, size(name.size()), name, null);
            System.out.println("result " + Arrays.toString(squares(platform)) + " on " + name.getString(0));
            makeFaults();
        }
        System.gc();
        System.out.println("faults handled");
    }
}
